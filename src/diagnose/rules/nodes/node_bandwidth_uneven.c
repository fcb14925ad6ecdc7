/* Nodes with less local bandwidth than comparable nodes. */
#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "diagnose/rules/nodes/sizes.h"
#include "model/host/topology.h"

#define TOLERATED_SHORTFALL 0.15

struct comparison {
    struct nml_idset slow;
    struct nml_idset fast;
    struct nml_range shortfall_percent;
    bool has_less_memory;
    bool has_fewer_dimms;
    int pairs;
};

static const struct nml_point *local_point(const struct nml_measurement *matrix,
                                           const struct nml_node *node)
{
    const struct nml_point *point = nml_measurement_cell(matrix, node->id, node->id);

    return nml_point_is_reliable(point) ? point : NULL;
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

static void compare_with_peers(const struct nml_machine *machine,
                               const struct nml_measurement *matrix, const struct nml_node *node,
                               struct comparison *comparison)
{
    const struct nml_point *own = local_point(matrix, node);
    const struct nml_node *fastest = NULL;
    const struct nml_point *best = own;

    NML_FOR_EACH (peer, machine->nodes) {
        const struct nml_point *theirs = local_point(matrix, peer);

        /* A cpuset may have left us fewer threads on one node than on another. */
        if (!own || !theirs || peer == node || !nml_nodes_are_comparable(node, peer) ||
            theirs->threads != own->threads) {
            continue;
        }
        comparison->pairs++;
        if (theirs->value > best->value) {
            best = theirs;
            fastest = peer;
        }
    }
    /* If the spreads overlap, it is noise. An unknown spread is NaN, and so never overlaps. */
    if (!fastest || own->value >= (1 - TOLERATED_SHORTFALL) * best->value ||
        own->high >= best->low) {
        return;
    }
    nml_idset_add(&comparison->slow, node->id);
    nml_idset_add(&comparison->fast, fastest->id);
    nml_range_add(&comparison->shortfall_percent, 100 * (1 - own->value / best->value));
    comparison->has_less_memory |= nml_node_is_smaller(node, fastest);
    comparison->has_fewer_dimms |= count_modules(machine, node) >= 0 &&
                                   count_modules(machine, node) < count_modules(machine, fastest);
}

static bool has_comparable_nodes(const struct nml_machine *machine)
{
    NML_FOR_EACH (node, machine->nodes) {
        NML_FOR_EACH (peer, machine->nodes) {
            if (peer != node && nml_nodes_are_comparable(node, peer)) {
                return true;
            }
        }
    }
    return false;
}

/* "node 3 reaches 30.8 GB/s" */
static struct nml_phrase describe_bandwidth(const struct nml_measurement *matrix,
                                            const struct nml_idset *nodes)
{
    const struct nml_range gbs = nml_local_range(matrix, nodes);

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
    } else if (comparison->has_less_memory || comparison->has_fewer_dimms) {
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

static void report(struct nml_check *check, const struct nml_measurement *matrix,
                   const struct comparison *comparison)
{
    const struct nml_range *percent = &comparison->shortfall_percent;
    const bool explained = comparison->has_less_memory || comparison->has_fewer_dimms;
    const int count = nml_idset_count(&comparison->slow);

    nml_check_report(check, explained ? NML_PROBLEM : NML_ADVICE,
                     explained ? NML_CERTAIN : NML_LIKELY, &comparison->slow);
    nml_check_say(check, NML_SUMMARY,
                  TRN("%s has less local bandwidth than comparable nodes",
                      "%s have less local bandwidth than comparable nodes", count),
                  nml_idset_told("node", &comparison->slow).text);
    nml_check_say(check, NML_EVIDENCE, TR("%s; %s."),
                  describe_bandwidth(matrix, &comparison->slow).text,
                  describe_bandwidth(matrix, &comparison->fast).text);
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

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_measurement *matrix =
        nml_trusted_matrix(check->snapshot, NML_BANDWIDTH_MATRIX);
    struct comparison comparison = {0};

    if (machine->nodes.unknown) {
        nml_check_skip(check, TR("the NUMA nodes are unknown"));
        return;
    }
    if (!has_comparable_nodes(machine) &&
        (matrix || machine->counts.nodes == 1 || !machine->cpus.unknown)) {
        return;
    }
    if (!matrix) {
        nml_check_skip(check, check->snapshot->load.busy == NML_YES
                                  ? TR("other programs were using the host's memory bandwidth")
                                  : TR("bandwidth was not measured for each node, or the location "
                                       "of its test memory could not be verified"));
        return;
    }
    NML_FOR_EACH (node, machine->nodes) {
        compare_with_peers(machine, matrix, node, &comparison);
    }
    if (comparison.pairs == 0) {
        nml_check_skip(check, TR("no two comparable nodes were measured undisturbed, with a large "
                                 "enough buffer and the same number of threads"));
    } else if (!nml_idset_is_empty(&comparison.slow)) {
        report(check, matrix, &comparison);
    }
}

const struct nml_rule nml_node_bandwidth_uneven_rule = {
    .id = "node-bandwidth-uneven",
    .category = NML_CATEGORY_NODES,
    .run = run,
};
