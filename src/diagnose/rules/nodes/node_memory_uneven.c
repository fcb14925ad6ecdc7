/* Nodes with less memory than comparable nodes. */
#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "diagnose/kernel_options.h"
#include "diagnose/rules/nodes/sizes.h"
#include "model/host/topology.h"

static struct nml_phrase gib_phrase(const struct nml_machine *machine, const struct nml_idset *ids)
{
    struct nml_range gib = {0};

    NML_FOR_EACH (node, machine->nodes) {
        if (nml_idset_has(ids, node->id)) {
            nml_range_add(&gib, (double)node->memory_bytes / (double)NML_GIB);
        }
    }
    return nml_range_phrase(gib.low, gib.high);
}

static void give_summary(struct nml_check *check, const struct nml_idset *small,
                         const struct nml_idset *large)
{
    const struct nml_phrase less = nml_phrase_of(
        TRN("%s has %s GiB of memory", "%s have %s GiB of memory each", nml_idset_count(small)),
        nml_idset_told("node", small).text, gib_phrase(check->machine, small).text);
    const struct nml_phrase more =
        nml_phrase_of(TRN("%s has %s GiB", "%s have %s GiB each", nml_idset_count(large)),
                      nml_idset_told("node", large).text, gib_phrase(check->machine, large).text);

    nml_check_say(check, NML_SUMMARY, TR("%s; %s"), less.text, more.text);
}

static void give_cost(struct nml_check *check, const struct nml_idset *small,
                      const struct nml_idset *large, int64_t missing_bytes)
{
    const struct nml_measurement *bandwidth =
        nml_trusted_matrix(check->snapshot, NML_BANDWIDTH_MATRIX);
    const struct nml_range theirs = nml_local_range(bandwidth, small);
    const struct nml_range others = nml_local_range(bandwidth, large);

    nml_check_say(check, NML_COST,
                  TR("Calculated: if every node were as large as the largest, the machine would "
                     "have %s more. Programs on a smaller "
                     "node run out of local memory sooner, and then use remote memory."),
                  nml_size_phrase(missing_bytes).text);
    if (theirs.count > 0 && others.count > 0) {
        nml_check_say(check, NML_COST,
                      TR("Measured: local bandwidth is %s GB/s on a smaller node, and %s GB/s on a "
                         "larger node."),
                      nml_range_phrase(theirs.low, theirs.high).text,
                      nml_range_phrase(others.low, others.high).text);
    }
}

static void report(struct nml_check *check, const struct nml_idset *small, int64_t missing_bytes)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_idset large = nml_full_size_nodes(machine);
    const struct nml_idset cpus = nml_cpus_of_nodes(machine, small);
    const bool cpus_known = !nml_idset_is_empty(&cpus);

    nml_check_report(check, NML_PROBLEM, cpus_known ? NML_CERTAIN : NML_LIKELY, small);
    give_summary(check, small, &large);
    nml_check_say(check, NML_EVIDENCE,
                  TRN("%s has less memory than another node with the same number of CPUs.",
                      "%s have less memory than other nodes with the same number of CPUs.",
                      nml_idset_count(small)),
                  nml_idset_told("node", small).text);
    if (!cpus_known) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The input does not list the CPUs, so numalens assumes that each node has "
                         "the same number."));
    }
    give_cost(check, small, &large, missing_bytes);
    if (machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_REMEDY, TR("Give each virtual node the same amount of memory."));
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("Install the same DIMMs on every node. To see which slots are empty or "
                         "have failed, run:"));
        nml_check_add_command(check, "sudo dmidecode -t 17");
    }
    nml_advise_full_size_nodes(check);
}

static const struct nml_node *largest_peer(const struct nml_machine *machine,
                                           const struct nml_node *node)
{
    const struct nml_node *largest = node;

    NML_FOR_EACH (peer, machine->nodes) {
        if (peer->memory_bytes > largest->memory_bytes && nml_nodes_are_comparable(node, peer)) {
            largest = peer;
        }
    }
    return largest;
}

/* Smaller than a node with another number of CPUs, and by more than the CPUs would explain. */
static bool may_be_short(const struct nml_machine *machine, const struct nml_node *node)
{
    const int cpus = nml_idset_count(&node->cpus);

    NML_FOR_EACH (peer, machine->nodes) {
        const int peer_cpus = nml_idset_count(&peer->cpus);
        struct nml_node scaled = {.memory_bytes = peer->memory_bytes};

        if (peer_cpus > cpus) {
            scaled.memory_bytes = peer->memory_bytes / peer_cpus * cpus;
        }
        if (cpus > 0 && peer_cpus > 0 && nml_node_is_smaller(node, &scaled) &&
            nml_string_compare(node->memory_kind, peer->memory_kind) == 0) {
            return true;
        }
    }
    return false;
}

static void skip_if_unsure(struct nml_check *check)
{
    NML_FOR_EACH (node, check->machine->nodes) {
        if (may_be_short(check->machine, node)) {
            nml_check_skip(check, TR("the nodes differ in memory, but also in their number of "
                                     "CPUs, so that may be intended"));
            return;
        }
    }
    nml_skip_without_node_sizes(check);
}

static void run(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_settings *settings = &check->snapshot->settings;
    struct nml_idset small = {0};
    int64_t missing_bytes = 0;

    NML_FOR_EACH (node, machine->nodes) {
        const struct nml_node *largest = largest_peer(machine, node);

        if (nml_node_is_smaller(node, largest)) {
            nml_idset_add(&small, node->id);
            missing_bytes += largest->memory_bytes - node->memory_bytes;
        }
    }
    if (nml_idset_is_empty(&small)) {
        skip_if_unsure(check);
    } else if (nml_find_kernel_option(settings, "mem=").length > 0 ||
               nml_find_kernel_option(settings, "memmap=").length > 0) {
        nml_check_skip(check, TR("mem= or memmap= on the kernel command line hides some memory"));
    } else {
        report(check, &small, missing_bytes);
    }
}

const struct nml_rule nml_node_memory_uneven_rule = {
    .id = "node-memory-uneven",
    .category = NML_CATEGORY_NODES,
    .run = run,
};
