/* Nodes with less local bandwidth than comparable nodes. */
#include <stdlib.h>

#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "diagnose/rules/nodes/sizes.h"
#include "model/host/topology.h"

#define TOLERATED_SHORTFALL 0.15

/* The bandwidth of a node's own memory, in one run. */
struct figure {
    const struct nml_node *node;
    const struct nml_point *point;
    /* With the point's threads, these make up a series: figures that can be compared. */
    const char *source;
    enum nml_traffic traffic;
    int64_t size_bytes;
};

struct figures {
    struct figure *items;
    size_t count;
    bool unknown;
};

/* Of one series. */
struct comparison {
    const struct figure *example;
    struct nml_idset slow;
    struct nml_idset fast;
    struct nml_range slow_gbs;
    struct nml_range fast_gbs;
    struct nml_range shortfall_percent;
    bool has_less_memory;
    bool has_fewer_dimms;
    bool is_too_noisy;
    int pairs;
};

static bool is_local(const struct nml_measurement *run, const struct nml_point *point)
{
    const struct nml_binding *binding = &run->conditions.binding;
    /* Without a policy, the memory of a run that was bound to one node is that node's. */
    const bool by_first_touch =
        point->memory_node < 0 &&
        (!binding->memory_policy || binding->memory_policy == NML_POLICY_LOCAL);

    return point->cpu_node >= 0 && !binding->cpus &&
           (point->memory_node == point->cpu_node || by_first_touch);
}

/* A matrix, or a STREAM run that was bound to one node. */
static bool is_of_single_nodes(const struct nml_measurement *run)
{
    return nml_is_trusted(run) &&
           (run->kind == NML_BANDWIDTH_MATRIX ||
            (run->kind == NML_BANDWIDTH_MIX && run->conditions.binding.cpu_nodes));
}

static int add_figures(const struct nml_machine *machine, const struct nml_measurement *run,
                       struct figures *figures)
{
    int64_t size_bytes = NML_UNKNOWN;

    /* Within one run, a small node may have got a smaller buffer. */
    NML_FOR_EACH (point, run->points) {
        size_bytes = NML_MAX(size_bytes, point->size_bytes);
    }
    NML_FOR_EACH (point, run->points) {
        const struct nml_node *node = is_local(run, point) && nml_point_is_reliable(point)
                                          ? nml_node_by_id(machine, point->cpu_node)
                                          : NULL;
        struct figure *figure = node ? NML_LIST_ADD(figures) : NULL;

        if (node && !figure) {
            return -ENOMEM;
        }
        if (figure) {
            *figure = (struct figure){node, point, run->source,
                                      point->traffic ? point->traffic : run->conditions.traffic,
                                      size_bytes};
        }
    }
    return 0;
}

/* A cpuset may have left a run fewer threads on one node than on another. */
static int compare_series(const struct figure *a, const struct figure *b)
{
    int order = nml_string_compare(a->source, b->source);

    order = order ? order : NML_ORDER(a->traffic, b->traffic);
    order = order ? order : NML_ORDER(a->size_bytes, b->size_bytes);
    return order ? order : NML_ORDER(a->point->threads, b->point->threads);
}

/* By series, and then the fastest first. */
static int compare_figures(const void *left, const void *right)
{
    const struct figure *a = left;
    const struct figure *b = right;
    int order = compare_series(a, b);

    order = order ? order : NML_ORDER(b->point->value, a->point->value);
    return order ? order : NML_ORDER(a->node->id, b->node->id);
}

/* Other work can only slow a run down, so a node's best figure in a series is its true one. */
static void keep_best_figures(struct figures *figures)
{
    struct nml_idset seen = {0};
    size_t kept = 0;

    NML_LIST_SORT(figures, compare_figures);
    NML_FOR_EACH (figure, *figures) {
        if (kept > 0 && compare_series(&figures->items[kept - 1], figure) != 0) {
            seen = (struct nml_idset){0};
        }
        if (!nml_idset_has(&seen, figure->node->id)) {
            nml_idset_add(&seen, figure->node->id);
            figures->items[kept++] = *figure;
        }
    }
    figures->count = kept;
}

/* The DIMMs of the node's socket, or NML_UNKNOWN. Slots number the sockets in package order. */
static int count_modules(const struct nml_machine *machine, const struct nml_node *node)
{
    for (size_t i = 0; machine->dimms_listed == NML_ALL_SLOTS && i < machine->packages.count; i++) {
        if (nml_idset_meets(&machine->packages.items[i].cpus, &node->cpus)) {
            const struct nml_population population = nml_population_of(&machine->dimms, (int)i);

            return population.slots > 0 ? population.modules : NML_UNKNOWN;
        }
    }
    /* Where each socket is one node, the two have the same number. */
    return machine->dimms_listed == NML_ALL_SLOTS &&
                   machine->counts.packages == machine->counts.nodes &&
                   nml_population_of(&machine->dimms, node->id).slots > 0
               ? nml_population_of(&machine->dimms, node->id).modules
               : NML_UNKNOWN;
}

/* Compares a figure with the fastest comparable one of its series, which begins at `first`. */
static void compare_with_peers(const struct nml_machine *machine, const struct figure *first,
                               const struct figure *figure, struct comparison *comparison)
{
    const struct nml_node *node = figure->node;
    const struct nml_point *own = figure->point;
    const struct figure *peer = first;

    while (peer < figure && !nml_nodes_are_comparable(node, peer->node)) {
        peer++;
    }
    comparison->pairs += peer < figure;
    if (own->value >= (1 - TOLERATED_SHORTFALL) * peer->point->value) {
        return;
    }
    if (nml_gap_is_noise(own, peer->point)) {
        comparison->is_too_noisy = true;
        return;
    }
    nml_idset_add(&comparison->slow, node->id);
    nml_idset_add(&comparison->fast, peer->node->id);
    nml_range_add(&comparison->slow_gbs, own->value);
    nml_range_add(&comparison->fast_gbs, peer->point->value);
    nml_range_add(&comparison->shortfall_percent, 100 * (1 - own->value / peer->point->value));
    comparison->has_less_memory |= nml_node_is_smaller(node, peer->node);
    comparison->has_fewer_dimms |=
        count_modules(machine, node) >= 0 &&
        count_modules(machine, node) < count_modules(machine, peer->node);
}

static bool is_explained(const struct comparison *comparison)
{
    return comparison->has_less_memory || comparison->has_fewer_dimms;
}

static bool is_worse(const struct comparison *a, const struct comparison *b)
{
    int order = NML_ORDER(is_explained(a), is_explained(b));

    order = order ? order : NML_ORDER(a->slow_gbs.count, b->slow_gbs.count);
    order = order ? order : NML_ORDER(a->shortfall_percent.high, b->shortfall_percent.high);
    order = order ? order : NML_ORDER(a->is_too_noisy, b->is_too_noisy);
    return (order ? order : NML_ORDER(a->pairs, b->pairs)) > 0;
}

/* An even series does not clear an uneven one: another traffic or size may not show the fault. */
static struct comparison find_worst_series(const struct nml_machine *machine,
                                           const struct figures *figures)
{
    const struct figure *end = figures->items + figures->count;
    struct comparison worst = {0};

    for (const struct figure *figure = figures->items; figure < end;) {
        struct comparison comparison = {.example = figure};

        for (; figure < end && compare_series(comparison.example, figure) == 0; figure++) {
            compare_with_peers(machine, comparison.example, figure, &comparison);
        }
        worst = is_worse(&comparison, &worst) ? comparison : worst;
    }
    return worst;
}

/* "node 3 reaches 30.8 GB/s" */
static struct nml_phrase describe_bandwidth(const struct nml_idset *nodes, struct nml_range gbs)
{
    return nml_phrase_of(TRN("%s reaches %s GB/s", "%s reach %s GB/s each", nml_idset_count(nodes)),
                         nml_idset_told("node", nodes).text,
                         nml_range_phrase(gbs.low, gbs.high).text);
}

static void give_remedy(struct nml_check *check, const struct comparison *comparison)
{
    if (check->machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_REMEDY,
                      TR("On the host, pin each virtual node's vCPUs and memory to one host node, "
                         "and check whether other guests use that node."));
    } else if (is_explained(comparison)) {
        nml_check_say(check, NML_REMEDY, TR("Fill as many memory channels on %s as on %s."),
                      nml_idset_told("node", &comparison->slow).text,
                      nml_idset_told("node", &comparison->fast).text);
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("Measure again while the host is idle. If the difference remains, compare "
                         "the channels, ranks and speeds of the nodes' DIMMs:"));
        nml_check_add_command(check, "sudo dmidecode -t 17");
    }
}

static void report(struct nml_check *check, const struct comparison *comparison, bool names_series)
{
    const struct nml_range *percent = &comparison->shortfall_percent;
    const bool explained = is_explained(comparison);
    const struct figure *example = comparison->example;
    const int count = nml_idset_count(&comparison->slow);

    nml_check_report(check, explained ? NML_PROBLEM : NML_ADVICE,
                     explained ? NML_CERTAIN : NML_LIKELY, &comparison->slow);
    nml_check_say(check, NML_SUMMARY,
                  TRN("%s has less local bandwidth than comparable nodes",
                      "%s have less local bandwidth than comparable nodes", count),
                  nml_idset_told("node", &comparison->slow).text);
    nml_check_say(check, NML_EVIDENCE, TR("%s; %s."),
                  describe_bandwidth(&comparison->slow, comparison->slow_gbs).text,
                  describe_bandwidth(&comparison->fast, comparison->fast_gbs).text);
    if (names_series && example->source && example->traffic) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("These are each node's best figures from %s, with %s traffic."),
                      example->source, nml_names_get(&nml_traffic_names, example->traffic));
    }
    if (comparison->has_less_memory) {
        nml_check_say(
            check, NML_EVIDENCE,
            TRN("The slower node also has less memory, so some of its channels are probably empty.",
                "The slower nodes also have less memory, so some of their channels are probably "
                "empty.",
                count));
    } else if (comparison->has_fewer_dimms) {
        nml_check_say(
            check, NML_EVIDENCE,
            TRN("The slower node also has fewer DIMMs, so some of its channels are probably empty.",
                "The slower nodes also have fewer DIMMs, so some of their channels are probably "
                "empty.",
                count));
    }
    nml_check_say(check, NML_COST,
                  TR("Measured: programs on a slower node get %s %% less memory bandwidth."),
                  nml_range_phrase(percent->low, percent->high).text);
    give_remedy(check, comparison);
}

/* It may have been disturbed; but it may also be of another day, or of a like host. */
static void note_uneven_run(struct nml_check *check)
{
    struct comparison worst = {0};

    NML_FOR_EACH (run, check->snapshot->measurements) {
        struct figures figures = {0};

        if (run->kind == NML_BANDWIDTH_MATRIX && nml_is_trusted(run)) {
            check->out_of_memory |= add_figures(check->machine, run, &figures) < 0;
            keep_best_figures(&figures);
        }
        if (figures.count > 0) {
            const struct comparison own = find_worst_series(check->machine, &figures);

            worst = is_worse(&own, &worst) ? own : worst;
        }
        free(figures.items);
    }
    if (worst.slow_gbs.count > 0) {
        nml_check_report(check, NML_NOTE, NML_LIKELY, &worst.slow);
        nml_check_say(check, NML_SUMMARY,
                      TR("The nodes' local bandwidth is uneven in one run, but not in all"));
        nml_check_say(check, NML_EVIDENCE, TR("%s; %s."),
                      describe_bandwidth(&worst.slow, worst.slow_gbs).text,
                      describe_bandwidth(&worst.fast, worst.fast_gbs).text);
        nml_check_say(check, NML_COST, TR("None, if other work disturbed that run."));
        nml_check_say(check, NML_REMEDY,
                      TR("If that run is the latest, or is another host's, measure there again "
                         "while the host is idle."));
    }
}

static void judge(struct nml_check *check, struct figures *figures)
{
    const size_t all = figures->count;
    struct comparison worst = {0};

    keep_best_figures(figures);
    if (figures->count > 0) {
        worst = find_worst_series(check->machine, figures);
    }
    if (worst.pairs == 0) {
        nml_check_skip(check, TR("no two comparable nodes were measured undisturbed, with a large "
                                 "enough buffer and the same number of threads"));
    } else if (worst.slow_gbs.count > 0) {
        report(check, &worst,
               compare_series(figures->items, &figures->items[figures->count - 1]) != 0);
    } else if (worst.is_too_noisy) {
        nml_check_skip(check, TR("the nodes' figures differ, but are too noisy to tell"));
    } else if (figures->count < all) {
        note_uneven_run(check);
    }
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    struct figures figures = {0};
    bool measured = false;

    if (!nml_check_has_comparable_nodes(
            check, nml_trusted_matrix(check->snapshot, NML_BANDWIDTH_MATRIX))) {
        return;
    }
    NML_FOR_EACH (measurement, check->snapshot->measurements) {
        if (is_of_single_nodes(measurement)) {
            measured = true;
            check->out_of_memory |= add_figures(machine, measurement, &figures) < 0;
        }
    }
    if (measured) {
        judge(check, &figures);
    } else {
        nml_check_skip(check, check->snapshot->load.busy == NML_YES
                                  ? TR("other programs were using the host's memory bandwidth")
                                  : TR("bandwidth was not measured for each node, or the location "
                                       "of its test memory could not be verified"));
    }
    free(figures.items);
}

const struct nml_rule nml_node_bandwidth_uneven_rule = {
    .id = "node-bandwidth-uneven",
    .category = NML_CATEGORY_NODES,
    .run = run,
};
