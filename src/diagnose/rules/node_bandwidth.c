/* Like nodes whose own memory is not equally fast. */
#include "diagnose/rules.h"

#include "base/units.h"
#include "diagnose/facts.h"
#include "model/host/topology.h"

#define TOLERATED_SHORTFALL 0.15

struct comparison {
    struct nml_idset slow;
    struct nml_idset fast;
    struct nml_range shortfall_percent;
    bool sizes_agree;
    bool dimms_agree;
    int pairs;
};

static const struct nml_point *local_point(const struct nml_measurement *matrix,
                                           const struct nml_node *node)
{
    const struct nml_point *point = nml_measurement_cell(matrix, node->id, node->id);

    return nml_point_is_reliable(point) ? point : NULL;
}

/* The DIMMs of the node's socket, or NML_UNKNOWN. Slots count the sockets in the packages' order.
 */
static int count_modules(const struct nml_machine *machine, const struct nml_node *node)
{
    for (size_t i = 0; machine->dimms_listed == NML_ALL_SLOTS && i < machine->packages.count; i++) {
        if (nml_idset_meets(&machine->packages.items[i].cpus, &node->cpus)) {
            const struct nml_population population = nml_population_of(&machine->dimms, (int)i);

            return population.slots > 0 ? population.modules : NML_UNKNOWN;
        }
    }
    /* Where each socket is one node, the two are numbered alike. */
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
        if (!own || !theirs || peer == node || !nml_nodes_are_alike(node, peer) ||
            theirs->threads != own->threads) {
            continue;
        }
        comparison->pairs++;
        if (theirs->value > best->value) {
            best = theirs;
            fastest = peer;
        }
    }
    /* Overlapping spreads make it noise. An unknown spread compares false, and is no objection. */
    if (!fastest || own->value >= (1 - TOLERATED_SHORTFALL) * best->value ||
        own->high >= best->low) {
        return;
    }
    nml_idset_add(&comparison->slow, node->id);
    nml_idset_add(&comparison->fast, fastest->id);
    nml_range_add(&comparison->shortfall_percent, 100 * (1 - own->value / best->value));
    comparison->sizes_agree |= nml_node_is_short(node, fastest);
    comparison->dimms_agree |= count_modules(machine, node) >= 0 &&
                               count_modules(machine, node) < count_modules(machine, fastest);
}

static bool has_like_nodes(const struct nml_machine *machine)
{
    NML_FOR_EACH (node, machine->nodes) {
        NML_FOR_EACH (peer, machine->nodes) {
            if (peer != node && nml_nodes_are_alike(node, peer)) {
                return true;
            }
        }
    }
    return false;
}

static void report(struct nml_check *check, const struct nml_measurement *matrix,
                   const struct comparison *comparison)
{
    const struct nml_phrase slow = nml_idset_told("node", &comparison->slow);
    const struct nml_range theirs = nml_local_range(matrix, &comparison->slow);
    const struct nml_range best = nml_local_range(matrix, &comparison->fast);
    const struct nml_range *percent = &comparison->shortfall_percent;
    const bool borne_out = comparison->sizes_agree || comparison->dimms_agree;

    nml_check_report(check, borne_out ? NML_PROBLEM : NML_ADVICE,
                     borne_out ? NML_CERTAIN : NML_LIKELY, &comparison->slow);
    nml_check_say(check, NML_SUMMARY, TR("%s %s less local bandwidth than like nodes"), slow.text,
                  nml_idset_count(&comparison->slow) == 1 ? "has" : "have");
    nml_check_say(check, NML_EVIDENCE, TR("%s: %s GB/s; %s: %s GB/s."), slow.text,
                  nml_range_phrase(theirs.low, theirs.high).text,
                  nml_idset_told("node", &comparison->fast).text,
                  nml_range_phrase(best.low, best.high).text);
    nml_check_say(check, NML_COST, TR("Measured: programs limited by memory get %s %% less there."),
                  nml_range_phrase(percent->low, percent->high).text);
    if (borne_out) {
        nml_check_say(check, NML_EVIDENCE, TR("%s with it, as when channels are empty."),
                      comparison->sizes_agree ? TR("less memory goes") : TR("fewer DIMMs go"));
    }
    if (check->machine->virtual_machine == NML_YES) {
        nml_check_say(
            check, NML_REMEDY,
            TR("On the host, pin each virtual node's vCPUs and memory to one host node, and "
               "look for other guests there."));
    } else if (borne_out) {
        nml_check_say(check, NML_REMEDY, TR("Fill as many memory channels on %s as on %s."),
                      slow.text, nml_idset_told("node", &comparison->fast).text);
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("Measure again while the host is idle. If it stays, compare the nodes' "
                         "channels, ranks and speeds: sudo dmidecode -t 17"));
    }
}

void nml_rule_node_bandwidth_uneven(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_measurement *matrix =
        nml_trusted_matrix(check->snapshot, NML_BANDWIDTH_MATRIX);
    struct comparison comparison = {0};

    if (machine->nodes.unknown) {
        nml_check_skip(check, TR("the nodes are unknown"));
        return;
    }
    if (!has_like_nodes(machine) &&
        (matrix || machine->counts.nodes == 1 || !machine->cpus.unknown)) {
        return;
    }
    if (!matrix) {
        nml_check_skip(check,
                       check->snapshot->load.busy == NML_YES
                           ? TR("other work was using the host's memory bandwidth")
                           : TR("there is no bandwidth matrix with its pages in known places"));
        return;
    }
    NML_FOR_EACH (node, machine->nodes) {
        compare_with_peers(machine, matrix, node, &comparison);
    }
    if (comparison.pairs == 0) {
        nml_check_skip(check,
                       TR("no two like nodes were measured undisturbed, with a full buffer and "
                          "as many threads"));
    } else if (!nml_idset_is_empty(&comparison.slow)) {
        report(check, matrix, &comparison);
    }
}
