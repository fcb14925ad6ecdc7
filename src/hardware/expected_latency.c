/* Latency depends on the processor's line, on how its dies share memory, and on the test. */
#include "hardware/expected.h"

#include <math.h>

#include "base/units.h"

/* A Hygon 7280 has 107 ns with a node for each die, and 153 ns with one for each socket. */
#define DIES_INTERLEAVED_RATIO 1.43
/* Recalled: with more than two sockets, a local read also waits for the others' answers. */
#define MANY_SOCKETS_RATIO 1.3
/* A random chase takes 12 ns more over 512 MiB than over 128 MiB; beyond, page walks decide. */
#define SMALL_CHASE_BYTES (128 * NML_MIB)
#define LARGE_CHASE_BYTES (512 * NML_MIB)
#define LARGE_CHASE_NS 12
/* At twice the L3, some loads still hit it: an EPYC 7003 then reads 72 ns. */
#define LEAST_CACHE_MULTIPLE 2
#define PARTLY_CACHED_RATIO 0.9
/* No healthy machine's other socket is farther than this, as a multiple of its local latency. */
#define MOST_REMOTE_RATIO 3.5
/* Under a lighter load than this share of the heaviest, latency is that of an idle machine. */
#define IDLE_LOAD_SHARE 0.1
#define IDLE_LOAD_GBS 5

/* The most L3 that one core can use; 0 if unknown. */
static double l3_bytes_of_core(const struct nml_yardstick *yardstick)
{
    const struct nml_machine *machine = yardstick->machine;
    const int groups = NML_MAX(machine->counts.l3_groups, yardstick->node_count);

    if (machine->l3_groups.count > 0 && machine->l3_groups.items->size_bytes > 0) {
        return (double)machine->l3_groups.items->size_bytes;
    }
    return machine->l3.group_bytes > 0 ? (double)machine->l3.group_bytes
                                       : fmax((double)machine->l3.total_bytes / groups, 0);
}

/* MLC's random chase stays within a few pages at a time. */
static bool walks_pages(const struct nml_measurement *run)
{
    return run->conditions.pattern == NML_PATTERN_RANDOM && !nml_measurement_is_from(run, "mlc");
}

static bool is_too_large(const struct nml_measurement *run, const struct nml_point *point)
{
    return walks_pages(run) && point->size_bytes > LARGE_CHASE_BYTES &&
           !(run->conditions.huge_page_share > 0.5);
}

/* lat_mem_rd's command may have bound the memory elsewhere, and so may MLC's options. */
static bool is_placement_known(const struct nml_yardstick *yardstick,
                               const struct nml_measurement *run, const struct nml_point *point)
{
    const enum nml_tristate bound = run->conditions.binding.bound;

    return point->memory_node >= 0 || yardstick->machine->counts.nodes == 1 ||
           (nml_measurement_is_from(run, "lat_mem_rd") ? bound != NML_MAYBE : bound != NML_YES);
}

/* Whether the point is meant to show idle memory. */
static bool shows_memory(const struct nml_measurement *run, const struct nml_point *point)
{
    const struct nml_point *last = run->points.items + run->points.count - 1;

    switch (run->kind) {
    case NML_LATENCY_MATRIX:
    case NML_LATENCY_BY_CPU:
        return !is_too_large(run, point);
    case NML_LATENCY_SWEEP:
        return !is_too_large(run, point) && (point == last || is_too_large(run, point + 1));
    case NML_LOADED_LATENCY:
        return point == run->points.items &&
               point->bandwidth_gbs < fmax(IDLE_LOAD_SHARE * last->bandwidth_gbs, IDLE_LOAD_GBS);
    default:
        return false;
    }
}

static double known(double figure)
{
    return figure > 0 ? figure : (double)NAN;
}

static struct nml_expectation expect_local(const struct nml_yardstick *yardstick,
                                           const struct nml_measurement *run,
                                           const struct nml_point *point)
{
    const struct nml_healthy *healthy = yardstick->healthy;
    const bool dies_interleaved =
        healthy->dies_have_memory && yardstick->node_count <= yardstick->sockets;
    const double ratio = dies_interleaved ? DIES_INTERLEAVED_RATIO : 1;
    const double walks_ns =
        walks_pages(run) && point->size_bytes > SMALL_CHASE_BYTES ? LARGE_CHASE_NS : 0;
    struct nml_expectation expected = nml_no_expectation();

    expected.low = known(healthy->low_ns) * ratio;
    expected.high = known(healthy->high_ns) * ratio + walks_ns;
    expected.normal = known(healthy->limit_ns) * ratio + walks_ns;
    expected.alarm = expected.normal * (yardstick->sockets > 2 ? MANY_SOCKETS_RATIO : 1);
    return expected;
}

static struct nml_expectation expect_remote(const struct nml_yardstick *yardstick,
                                            const struct nml_measurement *matrix,
                                            const struct nml_point *point)
{
    const struct nml_healthy *healthy = yardstick->healthy;
    const struct nml_point *local = nml_measurement_cell(matrix, point->cpu_node, point->cpu_node);
    struct nml_expectation expected = expect_local(yardstick, matrix, point);

    expected.remote = true;
    expected.low *= known(healthy->low_remote_ratio);
    expected.high *= known(healthy->high_remote_ratio);
    expected.alarm = local ? MOST_REMOTE_RATIO * fmax(local->value, healthy->high_ns) : (double)NAN;
    expected.normal = expected.alarm;
    return expected;
}

struct nml_expectation nml_expect_latency(const struct nml_yardstick *yardstick,
                                          const struct nml_measurement *run,
                                          const struct nml_point *point)
{
    const bool prefetched = run->conditions.pattern == NML_PATTERN_SEQUENTIAL &&
                            run->conditions.prefetchers_off != NML_YES;
    struct nml_expectation expected;
    struct nml_idset nodes;
    double caches;

    if (yardstick->healthy->limit_ns == 0 || !shows_memory(run, point) || prefetched) {
        return nml_no_expectation();
    }
    if (run->kind == NML_LATENCY_MATRIX && point->cpu_node != point->memory_node) {
        return yardstick->sockets == 2 && !yardstick->layout_assumed &&
                       nml_crosses_sockets(yardstick, point->cpu_node, point->memory_node)
                   ? expect_remote(yardstick, run, point)
                   : nml_no_expectation();
    }
    nodes = nml_local_nodes_of(yardstick, run, point);
    caches = point->size_bytes > 0
                 ? (double)point->size_bytes / fmax(l3_bytes_of_core(yardstick), 8 * NML_MIB)
                 : (double)INFINITY;
    if (nml_idset_is_empty(&nodes) || caches < LEAST_CACHE_MULTIPLE) {
        return nml_no_expectation();
    }
    expected = expect_local(yardstick, run, point);
    if (caches < NML_LEAST_CACHE_MULTIPLE) {
        expected.normal *= PARTLY_CACHED_RATIO;
        expected.alarm *= PARTLY_CACHED_RATIO;
    }
    /* Such a figure is local if it is normal. Otherwise it may be another node's. */
    if (!is_placement_known(yardstick, run, point)) {
        expected.alarm = NAN;
        return point->value <= expected.normal ? expected : nml_no_expectation();
    }
    return expected;
}
