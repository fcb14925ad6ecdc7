/* Nodes that have CPUs but no memory. */
#include "base/units.h"
#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "diagnose/rules/nodes/sizes.h"
#include "hardware/processors.h"
#include "model/host/topology.h"

/* Each node's lowest reliable latency, which is that of its nearest memory. */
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

static void give_cost(struct nml_check *check, const struct nml_idset *empty,
                      const struct nml_idset *their_cpus)
{
    const struct nml_measurement *latency = nml_trusted_matrix(check->snapshot, NML_LATENCY_MATRIX);
    const struct nml_idset all = nml_nodes_with_cpus(check->machine);
    const struct nml_idset all_cpus = nml_cpus_of_nodes(check->machine, &all);
    const struct nml_range local = nml_local_range(latency, &all);
    const struct nml_range nearest = latency ? nearest_range(latency, empty) : local;
    const int count = nml_idset_count(their_cpus);

    if (local.count > 0 && nearest.count > 0) {
        nml_check_say(check, NML_COST,
                      TR("Measured: these CPUs wait %s ns for their nearest memory; CPUs with "
                         "local memory wait %s ns."),
                      nml_range_phrase(nearest.low, nearest.high).text,
                      nml_range_phrase(local.low, local.high).text);
    } else if (count == 0) {
        nml_check_say(
            check, NML_COST,
            TR("These CPUs use only remote memory, and share another node's memory channels."));
    } else {
        nml_check_say(check, NML_COST,
                      TRN("Calculated: %d of the %d CPUs uses only remote memory, and shares "
                          "another node's memory channels.",
                          "Calculated: %d of the %d CPUs use only remote memory, and share another "
                          "node's memory channels.",
                          count),
                      count, nml_idset_count(&all_cpus));
    }
}

static void give_remedy(struct nml_check *check, const struct nml_idset *empty)
{
    if (nml_has_memoryless_dies(check->machine)) {
        nml_check_say(check, NML_REMEDY,
                      TR("This cannot be fixed: the processor has dies without memory channels."));
    } else if (check->machine->virtual_machine == NML_YES) {
        nml_check_say(check, NML_REMEDY, TR("Give each virtual node its share of the memory."));
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("Install one DIMM in each memory channel of %s. If DIMMs are already "
                         "there, check the BMC's log for DIMM failures."),
                      nml_idset_told("node", empty).text);
    }
    nml_advise_full_size_nodes(check);
}

static void skip_if_unsure(struct nml_check *check)
{
    const struct nml_contradictions flaws = nml_find_contradictions(check->machine);

    /* Some sources, such as hwloc, leave out exactly the nodes that have no memory. */
    if (!nml_idset_is_empty(&flaws.cpus_without_node)) {
        nml_check_skip(check, TR("some CPUs are in no node, so a node may be missing"));
    } else {
        nml_skip_without_node_sizes(check);
    }
}

static void run(struct nml_check *check)
{
    const struct nml_idset with_cpus = nml_nodes_with_cpus(check->machine);
    const struct nml_idset with_memory = nml_nodes_with_memory(check->machine);
    const struct nml_idset empty = nml_idset_minus(&with_cpus, &with_memory);
    const struct nml_idset cpus = nml_cpus_of_nodes(check->machine, &empty);

    if (nml_idset_is_empty(&empty)) {
        skip_if_unsure(check);
        return;
    }
    nml_check_report(check, nml_has_memoryless_dies(check->machine) ? NML_NOTE : NML_PROBLEM,
                     NML_CERTAIN, &empty);
    nml_check_say(
        check, NML_SUMMARY,
        TRN("%s has CPUs but no memory", "%s have CPUs but no memory", nml_idset_count(&empty)),
        nml_idset_told("node", &empty).text);
    if (nml_idset_is_empty(&cpus)) {
        nml_check_say(check, NML_EVIDENCE, TR("All memory is on %s."),
                      nml_idset_told("node", &with_memory).text);
    } else {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("CPU %s has no local memory. All memory is on %s.",
                          "CPUs %s have no local memory. All memory is on %s.",
                          nml_idset_count(&cpus)),
                      nml_idset_phrase(&cpus).text, nml_idset_told("node", &with_memory).text);
    }
    give_cost(check, &empty, &cpus);
    give_remedy(check, &empty);
}

const struct nml_rule nml_node_without_memory_rule = {
    .id = "node-without-memory",
    .category = NML_CATEGORY_NODES,
    .run = run,
};
