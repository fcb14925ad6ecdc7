#include "diagnose/rules/nodes/sizes.h"

#include <string.h>

#include "base/units.h"
#include "model/host/topology.h"

/*
 * One node carries the crash kernel, the kernel's image, the bounce buffers and firmware's
 * regions: up to a few GiB, though never most of a small node. Page structures take 1.6 %, and
 * some kernels keep them all on one node. One DIMM of sixteen, 6.25 %, stays above the sum on any
 * node that has sixteen.
 */
#define RESERVED_SHARE 0.03
#define RESERVED_BYTES (3 * NML_GIB)
#define RESERVED_MOST_SHARE 0.25

static const char *kind_of(const struct nml_node *node)
{
    return node->memory_kind ? node->memory_kind : "DRAM";
}

bool nml_nodes_are_comparable(const struct nml_node *a, const struct nml_node *b)
{
    /* If a paste lists the CPUs of neither node, both counts are 0. */
    return nml_node_has_cpus(a) && nml_node_has_cpus(b) &&
           nml_idset_count(&a->cpus) == nml_idset_count(&b->cpus) && a->memory_bytes != 0 &&
           b->memory_bytes != 0 && strcmp(kind_of(a), kind_of(b)) == 0;
}

bool nml_check_has_comparable_nodes(struct nml_check *check, const struct nml_measurement *matrix)
{
    const struct nml_machine *machine = check->machine;

    if (machine->nodes.unknown) {
        nml_check_skip(check, TR("the NUMA nodes are unknown"));
        return false;
    }
    NML_FOR_EACH (node, machine->nodes) {
        NML_FOR_EACH (peer, machine->nodes) {
            if (peer != node && nml_nodes_are_comparable(node, peer)) {
                return true;
            }
        }
    }
    return machine->nodes_partial == NML_YES ||
           (!matrix && machine->counts.nodes != 1 && machine->cpus.unknown);
}

bool nml_node_is_smaller(const struct nml_node *node, const struct nml_node *peer)
{
    const double full = (double)peer->memory_bytes;
    const double explained =
        RESERVED_SHARE * full + NML_MIN((double)RESERVED_BYTES, RESERVED_MOST_SHARE * full);

    return node->memory_bytes > 0 && peer->memory_bytes > 0 &&
           full - (double)node->memory_bytes > explained;
}

struct nml_idset nml_full_size_nodes(const struct nml_machine *machine)
{
    struct nml_idset nodes = {0};

    NML_FOR_EACH (node, machine->nodes) {
        bool full = node->memory_bytes > 0 && nml_node_has_cpus(node);

        NML_FOR_EACH (peer, machine->nodes) {
            full =
                full && !(nml_node_is_smaller(node, peer) && nml_nodes_are_comparable(node, peer));
        }
        if (full) {
            nml_idset_add(&nodes, node->id);
        }
    }
    return nodes;
}

bool nml_node_sizes_are_known(const struct nml_machine *machine)
{
    bool known = machine->nodes.count > 0 && machine->nodes_partial != NML_YES;

    NML_FOR_EACH (node, machine->nodes) {
        known = known && node->memory_bytes >= 0 && (!node->cpus.unknown || node->has_cpus);
    }
    return known;
}

void nml_skip_without_node_sizes(struct nml_check *check)
{
    if (!nml_node_sizes_are_known(check->machine)) {
        nml_check_skip(check, TR("the size or the CPUs of some nodes are unknown"));
    }
}

void nml_advise_full_size_nodes(struct nml_check *check)
{
    const struct nml_idset nodes = nml_full_size_nodes(check->machine);

    if (!nml_idset_is_empty(&nodes)) {
        nml_check_say(
            check, NML_REMEDY,
            TR("For now, run programs that need fast memory on the nodes with the most memory:"));
        nml_check_add_command(check, "numalens run --nodes %s -- CMD",
                              nml_check_id_list(check, &nodes));
    }
}
