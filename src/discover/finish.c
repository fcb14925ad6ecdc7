#include "discover/finish.h"

#include "model/host/topology.h"

static void narrow(struct nml_idset *set, const struct nml_idset *bound)
{
    if (!set->unknown) {
        *set = nml_idset_and(set, bound);
    }
}

int nml_warn_about_cpus(struct nml_snapshot *snapshot, const char *problem,
                        const struct nml_idset *cpus)
{
    struct nml_text list = {0};
    int rc = 0;

    if (!nml_idset_is_empty(cpus)) {
        nml_idset_write(cpus, &list);
        rc = nml_snapshot_warn(snapshot, "%s; affected CPUs: %s", problem, nml_text_string(&list));
    }
    return nml_text_release(&list) < 0 ? -ENOMEM : rc;
}

static int warn_of_contradictions(struct nml_snapshot *snapshot)
{
    const struct nml_contradictions found = nml_find_contradictions(&snapshot->machine);
    const struct {
        const struct nml_idset *cpus;
        const char *problem;
    } kinds[] = {
        {&found.cpus_without_node, "some CPUs belong to no NUMA node (their node is offline, or "
                                   "has no memory and was left out)"},
        {&found.cpus_in_several_nodes, "the topology is inconsistent: some CPUs belong to several "
                                       "nodes (a firmware fault, or the kernel option numa=fake)"},
        {&found.cpus_in_several_cores,
         "the topology is inconsistent: some CPUs belong to several cores"},
        {&found.cpus_in_several_l3_groups,
         "the topology is inconsistent: some CPUs belong to several L3 groups"},
        {&found.cpus_in_l3_across_packages,
         "the topology is inconsistent: an L3 group spans several sockets"},
    };
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < NML_COUNT(kinds); i++) {
        rc = nml_warn_about_cpus(snapshot, kinds[i].problem, kinds[i].cpus);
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
    if (snapshot->settings.mounts_partial == NML_YES &&
        nml_snapshot_warn(snapshot,
                          "there are more than %d file systems on disks; the rest are not checked",
                          NML_MOST_MOUNTS) < 0) {
        return -ENOMEM;
    }
    return warn_of_contradictions(snapshot);
}
