/* Bandwidth is limited by the least of three: the channels, the links of AMD's CCDs, the cores. */
#include "hardware/expected.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "hardware/l3_groups.h"
#include "model/host/topology.h"

/* No healthy machine in the published runs reads less than this share of its limit. */
#define LEAST_SHARE 0.6
/* Where a line's healthy machines come near that, the alarm stays this far below them. */
#define MARGIN 0.85
/* With the DIMMs unknown, a figure further below the range may come from empty channels. */
#define NEARLY_HEALTHY 0.9
/* With ordinary stores, triad reaches 59 to 69 % of the peak where reads reach 87 to 94 %. */
#define PLAIN_TRIAD_OVER_READS 0.68
#define LEAST_TRIAD_OVER_READS (5.0 / 6)
/* Two DIMMs in a channel are excused down to this share of the top rate. */
#define SLOWEST_RATE_SHARE 0.75
/* Healthy runs on two sockets give 0.3 or more; boards with fewer links give less. */
#define LEAST_REMOTE_OVER_LOCAL 0.2
/* For EPYCs, whose links have no published rate. A model-made estimate, with a wide margin. */
#define LEAST_EPYC_REMOTE_OVER_LOCAL 0.1
/* Above this share of the peak, the figure is a cache's or the peak is wrong. */
#define MOST_SHARE 1.05
#define FEWEST_CORES_IN_SOCKET 2
/* Nodes of one socket whose sizes differ by more have different numbers of DIMMs. */
#define SAME_SIZE_RATIO 1.2
#define LARGE_SOLDERED_BYTES (300 * NML_GIB)

/* Cores, and the CCDs and nodes that they are on. NaN where unknown. */
struct readers {
    double cores;
    double ccds;
    double nodes;
};

/* "AMD EPYC 9654 96-Core Processor" */
static double cores_in_name(const char *model)
{
    const char *digits = model ? strcasestr(model, "-core") : NULL;
    int64_t cores;

    while (digits && digits > model && digits[-1] != ' ') {
        digits--;
    }
    return digits && nml_string_take_number(&digits, &cores) == 0 ? (double)cores : (double)NAN;
}

static struct readers readers_of_nodes(const struct nml_yardstick *yardstick, int nodes)
{
    const struct nml_machine *machine = yardstick->machine;
    const int in_ccd = yardstick->healthy->ccd_l3_groups;
    const int groups = nml_l3_group_count(machine);
    const double share = (double)nodes / yardstick->node_count;

    return (struct readers){
        .cores = share * (machine->counts.cores > 0
                              ? machine->counts.cores
                              : cores_in_name(machine->model) * yardstick->sockets),
        .ccds = in_ccd > 0 && groups > 0 ? share * groups / in_ccd : (double)NAN,
        .nodes = nodes,
    };
}

/* Those that took part, out of `all`. Threads whose CPUs are unknown are taken to be packed. */
static struct readers readers_of_point(const struct nml_yardstick *yardstick,
                                       const struct nml_measurement *run,
                                       const struct nml_point *point, struct readers all)
{
    const struct nml_machine *machine = yardstick->machine;
    const char *list = point->cpus ? point->cpus : run->conditions.binding.cpus;
    struct nml_idset cpus = {0};
    double cores = point->threads > 0 ? point->threads : (double)NAN;
    double ccds;

    if (list && nml_idset_parse_list(list, &cpus) == 0) {
        cores = fmin(cores, machine->cores.count > 0 ? nml_count_cores(machine, &cpus)
                                                     : nml_idset_count(&cpus));
    }
    if (isnan(cores) || cores >= all.cores) {
        return all;
    }
    if (list && machine->l3_groups.count > 0 && !isnan(all.ccds)) {
        ccds = (double)nml_count_l3_groups(machine, &cpus) / yardstick->healthy->ccd_l3_groups;
    } else {
        ccds = all.ccds * cores / all.cores;
    }
    return (struct readers){cores, ceil(ccds),
                            list ? all.nodes : ceil(all.nodes * cores / all.cores)};
}

/* A node's part of its socket's channels. Like nodes have equal parts. */
static double share_of_socket(const struct nml_yardstick *yardstick, const struct nml_node *own)
{
    double least = INFINITY;
    double most = 0;
    double sum = 0;

    NML_FOR_EACH (node, yardstick->machine->nodes) {
        if (own && nml_idset_has(&yardstick->nodes, node->id) &&
            !nml_crosses_sockets(yardstick, own->id, node->id)) {
            least = fmin(least, (double)node->memory_bytes);
            most = fmax(most, (double)node->memory_bytes);
            sum += (double)node->memory_bytes;
        }
    }
    return own && least >= 0 && most > SAME_SIZE_RATIO * least
               ? (double)own->memory_bytes / sum
               : (double)yardstick->sockets / yardstick->node_count;
}

/* NaN unless the DIMMs of all the nodes are known. */
static double peak_of_dimms(const struct nml_yardstick *yardstick, const struct nml_idset *nodes)
{
    const struct nml_machine *machine = yardstick->machine;
    int socket = NML_UNKNOWN;
    double socket_gbs = NAN;
    double peak_gbs = 0;

    if (machine->dimms.count == 0 || yardstick->platform->slots_irrelevant) {
        return NAN;
    }
    if (nml_idset_count(nodes) == yardstick->node_count) {
        if (machine->dimms.items->socket < 0) {
            return nml_socket_peak_gbs(machine, NML_UNKNOWN);
        }
        for (socket = 0; socket < yardstick->sockets; socket++) {
            peak_gbs += nml_socket_peak_gbs(machine, socket);
        }
        return peak_gbs;
    }
    NML_FOR_EACH_ID (id, nodes) {
        if (socket != yardstick->socket_of_node[id]) {
            socket = yardstick->socket_of_node[id];
            socket_gbs = nml_socket_peak_gbs(machine, socket);
        }
        peak_gbs += socket_gbs * share_of_socket(yardstick, nml_node_by_id(machine, id));
    }
    return peak_gbs;
}

/* Of one socket with full channels. NaN if unknown. */
static double peak_of_model(const struct nml_yardstick *yardstick)
{
    const struct nml_platform *platform = yardstick->platform;
    const struct nml_node *node =
        nml_node_by_id(yardstick->machine, nml_idset_first(&yardstick->nodes));
    const double gbs = NML_CHANNEL_GBS_PER_MTS * nml_useful_channels(platform) * yardstick->mts[0] +
                       platform->soldered_gbs[node && node->memory_bytes > LARGE_SOLDERED_BYTES];

    return gbs > 0 ? gbs : (double)NAN;
}

/* What so many cores or CCDs read; NaN if either is unknown. */
static double rate_of(double count, double gbs_each)
{
    return gbs_each > 0 ? count * gbs_each : (double)NAN;
}

static double least_of(const struct nml_healthy *healthy, double channels_gbs,
                       struct readers readers)
{
    return fmin(channels_gbs, fmin(rate_of(readers.cores, healthy->low_core_gbs),
                                   rate_of(readers.ccds, healthy->low_ccd_gbs)));
}

static void set_range(const struct nml_healthy *healthy, struct readers readers,
                      struct nml_expectation *expected)
{
    const double channels_gbs = expected->peak_gbs * healthy->low_percent / 100;

    expected->low = least_of(healthy, channels_gbs, readers);
    expected->high = fmin(expected->peak_gbs * healthy->high_percent / 100,
                          fmin(rate_of(readers.cores, healthy->high_core_gbs),
                               rate_of(readers.ccds, healthy->high_ccd_gbs)));
    if (expected->low < channels_gbs) {
        const bool by_cores = rate_of(readers.cores, healthy->low_core_gbs) <= expected->low;

        expected->bottleneck = by_cores ? NML_BY_CORES : NML_BY_CCDS;
        expected->bottleneck_count = (int)ceil(by_cores ? readers.cores : readers.ccds);
    } else if (isnan(readers.ccds) && healthy->ccd_cores > 0) {
        expected->low =
            fmin(expected->low, readers.cores / healthy->ccd_cores * healthy->low_ccd_gbs);
    }
}

/* `used` are those of `all` that took part. */
static void set_limits(const struct nml_yardstick *yardstick, struct readers all,
                       struct readers used, double value_gbs, bool triad,
                       struct nml_expectation *expected)
{
    const struct nml_healthy *healthy = yardstick->healthy;
    const double share = fmin(LEAST_SHARE, MARGIN * healthy->low_percent / 100) *
                         (triad ? LEAST_TRIAD_OVER_READS : 1);
    const double part = all.nodes / yardstick->node_count;
    /* Each node may then be a socket. */
    const int most_sockets = yardstick->layout_assumed ? NML_MAX(yardstick->node_count, 2) : 1;
    double peak_gbs = expected->peak_gbs;

    if (value_gbs > MOST_SHARE * peak_gbs * most_sockets) {
        expected->low = expected->high = NAN;
        return;
    }
    if (expected->peak_assumed && yardstick->mts[0] > 0 && yardstick->mts[1] > 0) {
        peak_gbs *= fmax((double)yardstick->mts[1] / yardstick->mts[0], SLOWEST_RATE_SHARE);
    }
    if (isnan(used.cores)) {
        used.cores = part * fmax(FEWEST_CORES_IN_SOCKET * yardstick->sockets,
                                 0.5 * yardstick->machine->counts.cpus);
    }
    if (isnan(used.ccds) && healthy->ccd_cores > 0) {
        used.ccds = fmax(used.cores / healthy->ccd_cores, fmin(part * yardstick->sockets, 1));
    }
    expected->normal = share * least_of(healthy, peak_gbs, all);
    if (expected->peak_assumed) {
        const double full_gbs = expected->peak_gbs * healthy->low_percent / 100;
        const double nearly = NEARLY_HEALTHY * (triad ? PLAIN_TRIAD_OVER_READS : 1);

        expected->normal = fmax(expected->normal, nearly * least_of(healthy, full_gbs, all));
    }
    expected->normal *= most_sockets;
    expected->alarm = share * least_of(healthy, peak_gbs * fmax(used.nodes, 1) / all.nodes, used);
}

static struct nml_expectation expect_local(const struct nml_yardstick *yardstick,
                                           const struct nml_measurement *run,
                                           const struct nml_point *point, enum nml_traffic traffic)
{
    const struct nml_idset nodes = nml_local_nodes_of(yardstick, run, point);
    const int count = nml_idset_count(&nodes);
    const struct readers all = readers_of_nodes(yardstick, count);
    /* STREAM has one unless it was built with OpenMP. MLC has all, unless it was held back. */
    const bool threads_unknown =
        point->threads < 1 && (!nml_measurement_is_from(run, "mlc") ||
                               run->conditions.binding.bound == NML_YES || point->delay > 0);
    struct nml_expectation expected = nml_no_expectation();
    struct readers used;

    if (count == 0) {
        return expected;
    }
    expected.peak_gbs = peak_of_dimms(yardstick, &nodes);
    if (!(expected.peak_gbs > 0)) {
        expected.peak_gbs =
            peak_of_model(yardstick) * yardstick->sockets * count / yardstick->node_count;
        expected.peak_assumed = true;
    }
    if (isnan(expected.peak_gbs) || yardstick->healthy->low_percent == 0 ||
        (traffic && traffic != NML_TRAFFIC_READ && traffic != NML_TRAFFIC_TRIAD)) {
        return expected;
    }
    used = readers_of_point(yardstick, run, point, all);
    set_range(yardstick->healthy, used, &expected);
    set_limits(yardstick, all, used, point->value, traffic == NML_TRAFFIC_TRIAD, &expected);
    if (traffic == NML_TRAFFIC_TRIAD) {
        expected.low *= yardstick->platform->soldered_gbs[0] > 0 ? 1 : PLAIN_TRIAD_OVER_READS;
    }
    if (threads_unknown && !(point->value >= expected.normal)) {
        expected.low = expected.high = expected.alarm = NAN;
    }
    return expected;
}

/* The link's rate is published only for two sockets of one node each. */
static struct nml_expectation expect_remote(const struct nml_yardstick *yardstick,
                                            const struct nml_measurement *matrix,
                                            const struct nml_point *point)
{
    const struct nml_healthy *healthy = yardstick->healthy;
    const struct nml_point *local = nml_measurement_cell(matrix, point->cpu_node, point->cpu_node);
    const struct nml_point *home =
        nml_measurement_cell(matrix, point->memory_node, point->memory_node);
    struct nml_expectation expected = nml_no_expectation();

    expected.remote = true;
    if (local && home && healthy->low_remote_gbs > 0) {
        const double local_gbs = fmin(local->value, home->value);

        expected.alarm =
            fmin(LEAST_REMOTE_OVER_LOCAL * local_gbs, LEAST_SHARE * healthy->low_remote_gbs);
        expected.normal = expected.alarm;
        /* Where the cores cannot fill the link, its rate says nothing. */
        if (local_gbs > 2 * healthy->low_remote_gbs) {
            expected.low = healthy->low_remote_gbs;
            expected.high = healthy->high_remote_gbs;
        }
    } else if (local && home && healthy->ccd_cores > 0) {
        expected.normal = expected.alarm =
            LEAST_EPYC_REMOTE_OVER_LOCAL * fmin(local->value, home->value);
    }
    return expected;
}

/* Of a curve, only the end is meant to show the memory's rate. */
static bool shows_memory(const struct nml_measurement *run, const struct nml_point *point)
{
    const bool last = point + 1 == run->points.items + run->points.count;

    switch (run->kind) {
    case NML_BANDWIDTH_MATRIX:
    case NML_BANDWIDTH_MIX:
        return true;
    case NML_BANDWIDTH_SCALING:
        return last && point->domain == NML_DOMAIN_NODE;
    case NML_BANDWIDTH_SWEEP:
        return last && run->plateaus.count > 0 &&
               run->plateaus.items[run->plateaus.count - 1].level == NML_LEVEL_MEMORY;
    default:
        return false;
    }
}

struct nml_expectation nml_expect_bandwidth(const struct nml_yardstick *yardstick,
                                            const struct nml_measurement *run,
                                            const struct nml_point *point)
{
    /* MLC reads unless it is told otherwise, so unknown traffic counts as reads. */
    const enum nml_traffic traffic = point->traffic ? point->traffic : run->conditions.traffic;

    if (!shows_memory(run, point) || point->undersized ||
        yardstick->machine->virtual_machine == NML_YES) {
        return nml_no_expectation();
    }
    if (run->kind != NML_BANDWIDTH_MATRIX || point->cpu_node == point->memory_node) {
        return expect_local(yardstick, run, point, traffic);
    }
    return yardstick->node_count == 2 && traffic <= NML_TRAFFIC_READ &&
                   nml_crosses_sockets(yardstick, point->cpu_node, point->memory_node)
               ? expect_remote(yardstick, run, point)
               : nml_no_expectation();
}
