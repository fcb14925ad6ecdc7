#include "discover/finish.h"

#include "model/host/topology.h"

static void narrow(struct nml_idset *set, const struct nml_idset *bound)
{
    if (!set->unknown) {
        *set = nml_idset_and(set, bound);
    }
}

static int warn_of_contradictions(struct nml_snapshot *snapshot)
{
    const struct nml_contradictions found = nml_find_contradictions(&snapshot->machine);
    const struct {
        const struct nml_idset *cpus;
        const char *complaint;
    } kinds[] = {
        {&found.cpus_without_node,
         "CPUs without a node (their node is offline, or has no memory and was left out)"},
        {&found.cpus_in_several_nodes,
         "the topology contradicts itself: nodes overlap (a firmware fault, or numa=fake) on CPUs"},
        {&found.cpus_in_several_cores, "the topology contradicts itself: cores overlap on CPUs"},
        {&found.cpus_in_several_l3_groups,
         "the topology contradicts itself: L3 groups overlap on CPUs"},
        {&found.cpus_in_l3_across_packages,
         "the topology contradicts itself: an L3 group spans sockets, on CPUs"},
    };
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < NML_COUNT(kinds); i++) {
        if (!nml_idset_is_empty(kinds[i].cpus)) {
            rc = nml_snapshot_warn(snapshot, "%s: %s", kinds[i].complaint,
                                   nml_idset_phrase(kinds[i].cpus).text);
        }
    }
    return rc;
}

int nml_discovery_finish(struct nml_snapshot *snapshot)
{
    struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);

    narrow(&machine->allowed.cpus, &machine->cpus);
    if (!machine->nodes.unknown) {
        narrow(&machine->allowed.memory_nodes, &with_memory);
    }
    nml_machine_settle(machine);
    return warn_of_contradictions(snapshot);
}
