/* Nodes with no memory, or with less than their peers. */
#include "diagnose/rules.h"

#include "base/units.h"
#include "diagnose/facts.h"
#include "hardware/processors.h"
#include "model/host/topology.h"

static bool skip_without_sizes(struct nml_check *check)
{
    bool known = check->machine->nodes.count > 0 && check->machine->nodes_partial != NML_YES;

    NML_FOR_EACH (node, check->machine->nodes) {
        known = known && node->memory_bytes >= 0 && (!node->cpus.unknown || node->has_cpus);
    }
    /* One node has no peer, and a running machine has some memory. */
    if (!known && check->machine->counts.nodes != 1) {
        nml_check_skip(check, TR("the nodes' sizes or CPUs are unknown"));
    }
    return !known;
}

/* Each node's best sound figure in a matrix, which for a memoryless node is its nearest memory. */
static struct nml_range nearest_range(const struct nml_measurement *latency,
                                      const struct nml_idset *nodes)
{
    struct nml_range range = {0};

    NML_FOR_EACH_ID (node, nodes) {
        struct nml_range row = {0};

        NML_FOR_EACH (point, latency->points) {
            if (point->cpu_node == node && nml_point_is_reliable(point)) {
                nml_range_add(&row, point->value);
            }
        }
        if (row.count > 0) {
            nml_range_add(&range, row.low);
        }
    }
    return range;
}

static void give_cost_of_no_memory(struct nml_check *check, const struct nml_idset *empty)
{
    const struct nml_measurement *latency = nml_trusted_matrix(check->snapshot, NML_LATENCY_MATRIX);
    const struct nml_idset all = nml_nodes_with_cpus(check->machine);
    const struct nml_idset stranded = nml_cpus_of_nodes(check->machine, empty);
    const struct nml_idset cpus = nml_cpus_of_nodes(check->machine, &all);
    const struct nml_range local = nml_local_range(latency, &all);
    const struct nml_range nearest = latency ? nearest_range(latency, empty) : local;

    if (local.count > 0 && nearest.count > 0) {
        nml_check_say(
            check, NML_COST,
            TR("Measured: the nearest memory is %s ns away; local memory elsewhere, %s ns."),
            nml_range_phrase(nearest.low, nearest.high).text,
            nml_range_phrase(local.low, local.high).text);
    } else if (nml_idset_is_empty(&stranded)) {
        nml_check_say(
            check, NML_COST,
            TR("Their CPUs reach all their memory through another node, and share its channels."));
    } else {
        nml_check_say(check, NML_COST,
                      TR("By arithmetic, %d of the %d CPUs reach all their memory through another "
                         "node, and share its channels."),
                      nml_idset_count(&stranded), nml_idset_count(&cpus));
    }
}

/* The nodes with CPUs that have the most memory, give or take the kernel's reservations. */
static struct nml_idset fullest_nodes(const struct nml_machine *machine)
{
    struct nml_idset fullest = {0};

    NML_FOR_EACH (node, machine->nodes) {
        bool full = node->memory_bytes > 0 && nml_node_has_cpus(node);

        NML_FOR_EACH (peer, machine->nodes) {
            full = full && !(nml_nodes_are_alike(node, peer) && nml_node_is_short(node, peer));
        }
        if (full) {
            nml_idset_add(&fullest, node->id);
        }
    }
    return fullest;
}

static void advise_meanwhile(struct nml_check *check)
{
    const struct nml_idset fullest = fullest_nodes(check->machine);
    const struct nml_phrase list = nml_idset_phrase(&fullest);

    if (!nml_idset_is_empty(&fullest)) {
        nml_check_say(
            check, NML_REMEDY,
            TR("Meanwhile, for programs that need fast memory: numalens run --nodes %s -- CMD"),
            list.text);
    }
}

void nml_rule_node_without_memory(struct nml_check *check)
{
    const struct nml_idset with_cpus = nml_nodes_with_cpus(check->machine);
    const struct nml_idset with_memory = nml_nodes_with_memory(check->machine);
    const struct nml_idset empty = nml_idset_minus(&with_cpus, &with_memory);
    const struct nml_idset cpus = nml_cpus_of_nodes(check->machine, &empty);
    const struct nml_phrase named = nml_idset_told("node", &empty);
    const bool by_design = nml_has_memoryless_dies(check->machine);

    if (nml_idset_is_empty(&empty)) {
        skip_without_sizes(check);
        return;
    }
    nml_check_report(check, by_design ? NML_NOTE : NML_PROBLEM, NML_CERTAIN, &empty);
    nml_check_say(check, NML_SUMMARY, TR("%s %s CPUs but no memory"), named.text,
                  nml_idset_count(&empty) == 1 ? "has" : "have");
    nml_check_say(check, NML_EVIDENCE, TR("%s have no local memory; all of it is on %s."),
                  nml_idset_is_empty(&cpus)
                      ? TR("their CPUs")
                      : nml_phrase_of(TR("CPUs %s"), nml_idset_phrase(&cpus).text).text,
                  nml_idset_told("node", &with_memory).text);
    give_cost_of_no_memory(check, &empty);
    if (by_design) {
        nml_check_say(check, NML_REMEDY, TR("None: these dies have no memory channels."));
    } else if (check->machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_REMEDY, TR("Give each virtual node its share of the memory."));
    } else {
        nml_check_say(
            check, NML_REMEDY,
            TR("Fit one DIMM in each memory channel of %s; if they are fitted, look in the "
               "BMC's log for DIMMs that failed."),
            named.text);
    }
    advise_meanwhile(check);
}

static struct nml_phrase size_range(const struct nml_machine *machine, const struct nml_idset *ids)
{
    struct nml_range gib = {0};

    NML_FOR_EACH (node, machine->nodes) {
        if (nml_idset_has(ids, node->id)) {
            nml_range_add(&gib, (double)node->memory_bytes / (double)NML_GIB);
        }
    }
    return nml_phrase_of("%s GiB", nml_range_phrase(gib.low, gib.high).text);
}

static void give_cost_of_less_memory(struct nml_check *check, const struct nml_idset *small,
                                     const struct nml_idset *large, int64_t missing_bytes)
{
    const struct nml_measurement *bandwidth =
        nml_trusted_matrix(check->snapshot, NML_BANDWIDTH_MATRIX);
    const struct nml_range theirs = nml_local_range(bandwidth, small);
    const struct nml_range others = nml_local_range(bandwidth, large);

    nml_check_say(check, NML_COST,
                  TR("By arithmetic, %s less than even nodes would have: programs there spill into "
                     "remote memory sooner."),
                  nml_size_phrase(missing_bytes).text);
    if (theirs.count > 0 && others.count > 0) {
        nml_check_say(check, NML_COST, TR("Local bandwidth measured %s GB/s, against %s GB/s."),
                      nml_range_phrase(theirs.low, theirs.high).text,
                      nml_range_phrase(others.low, others.high).text);
    }
}

static const struct nml_node *largest_peer(const struct nml_machine *machine,
                                           const struct nml_node *node)
{
    const struct nml_node *largest = node;

    NML_FOR_EACH (peer, machine->nodes) {
        if (nml_nodes_are_alike(node, peer) && peer->memory_bytes > largest->memory_bytes) {
            largest = peer;
        }
    }
    return largest;
}

void nml_rule_node_memory_uneven(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    const struct nml_settings *settings = &check->snapshot->settings;
    struct nml_idset small = {0};
    struct nml_idset large = {0};
    struct nml_idset cpus;
    int64_t missing_bytes = 0;

    NML_FOR_EACH (node, machine->nodes) {
        const struct nml_node *largest = largest_peer(machine, node);

        if (nml_node_is_short(node, largest)) {
            nml_idset_add(&small, node->id);
            missing_bytes += largest->memory_bytes - node->memory_bytes;
        }
    }
    if (nml_idset_is_empty(&small)) {
        skip_without_sizes(check);
        return;
    }
    if (nml_kernel_option(settings, "mem=").text[0] ||
        nml_kernel_option(settings, "memmap=").text[0]) {
        nml_check_skip(check, TR("mem= or memmap= on the kernel command line sets memory aside"));
        return;
    }
    large = fullest_nodes(machine);
    /* Without their CPUs, that the nodes are alike is an assumption. */
    cpus = nml_cpus_of_nodes(machine, &small);
    nml_check_report(check, NML_PROBLEM, nml_idset_is_empty(&cpus) ? NML_LIKELY : NML_CERTAIN,
                     &small);
    nml_check_say(check, NML_SUMMARY, TR("%s %s less memory than like nodes"),
                  nml_idset_told("node", &small).text,
                  nml_idset_count(&small) == 1 ? "has" : "have");
    nml_check_say(check, NML_EVIDENCE, TR("%s: %s; %s: %s."), nml_idset_told("node", &small).text,
                  size_range(machine, &small).text, nml_idset_told("node", &large).text,
                  size_range(machine, &large).text);
    give_cost_of_less_memory(check, &small, &large, missing_bytes);
    if (machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_REMEDY, TR("Give each virtual node the same amount of memory."));
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("Fit the same DIMMs on every node; sudo dmidecode -t 17 shows which slots "
                         "are empty or failed."));
    }
    advise_meanwhile(check);
}
