#include "diagnose/rules/pressure/nodes.h"

#include <string.h>

#include "model/host/topology.h"

bool nml_node_is_ordinary(const struct nml_node *node)
{
    /* A node without CPUs has never made an allocation of its own. */
    const bool may_have_cpus = node->cpus.unknown
                                   ? node->has_cpus != NML_NO && node->counters.local_node != 0
                                   : nml_node_has_cpus(node);

    return may_have_cpus && node->memory_bytes != 0 &&
           (!node->memory_kind || strcmp(node->memory_kind, "DRAM") == 0);
}

bool nml_node_is_for_all(const struct nml_node *node)
{
    return nml_node_is_ordinary(node) &&
           (node->memory_bytes < 0 || nml_node_huge_bytes(node) < node->memory_bytes / 2);
}

bool nml_may_spill(const struct nml_machine *machine)
{
    const struct nml_idset nodes = nml_nodes_with_memory(machine);

    return machine->counts.nodes != 1 &&
           (machine->counts.nodes != (int)machine->nodes.count || nml_idset_count(&nodes) > 1);
}

void nml_skip_for_output(struct nml_check *check, const char *reason, const char *command)
{
    nml_check_skip(check, reason);
    nml_check_add_command(check, "%s", command);
}

/* "all" would take in the nodes of GPUs and of CXL memory. */
void nml_advise_spreading(struct nml_check *check, const char *sentence)
{
    struct nml_idset nodes = {0};
    bool all = true;

    NML_FOR_EACH (node, check->machine->nodes) {
        nml_idset_add(&nodes, nml_node_is_for_all(node) ? node->id : NML_UNKNOWN);
        all &= nml_node_is_for_all(node) || node->memory_bytes == 0;
    }
    nml_check_say(check, NML_REMEDY, "%s", sentence);
    nml_check_add_command(check, "numactl --interleave=%s CMD",
                          all || nml_idset_count(&nodes) < 2 ? "all"
                                                             : nml_check_id_list(check, &nodes));
}
