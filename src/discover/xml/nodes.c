#include "discover/xml/xml.h"

#include <hwloc.h>
#include <string.h>

static bool is_special_memory(const struct hwloc_obj *node)
{
    return node->subtype && strcmp(node->subtype, "DRAM") != 0;
}

/*
 * hwloc gives a CPU-less node the CPUs nearest to it, so several nodes may claim a CPU. Its real
 * owner is plain memory, claims the fewest CPUs, and was numbered first.
 */
static bool has_better_claim(const struct hwloc_obj *a, const struct hwloc_obj *b)
{
    const int a_cpus = hwloc_bitmap_weight(a->cpuset);
    const int b_cpus = hwloc_bitmap_weight(b->cpuset);

    if (is_special_memory(a) != is_special_memory(b)) {
        return is_special_memory(b);
    }
    return a_cpus != b_cpus ? a_cpus < b_cpus : a->os_index < b->os_index;
}

static struct hwloc_obj *next_node(hwloc_topology_t topology, struct hwloc_obj *previous)
{
    return hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, previous);
}

static bool owns_its_cpus(hwloc_topology_t topology, const struct hwloc_obj *node)
{
    for (struct hwloc_obj *rival = NULL; (rival = next_node(topology, rival));) {
        if (hwloc_bitmap_intersects(rival->cpuset, node->cpuset) && has_better_claim(rival, node)) {
            return false;
        }
    }
    return true;
}

/* XML made from CPUID alone has no sizes at all, which is not the same as having no memory. */
static bool has_sizes(hwloc_topology_t topology)
{
    return hwloc_get_root_obj(topology)->total_memory > 0;
}

static int read_distances(struct hwloc_distances_s *matrix, struct hwloc_obj *object,
                          struct nml_node *node)
{
    const int row = matrix ? hwloc_distances_obj_index(matrix, object) : -1;
    int rc = 0;

    for (unsigned column = 0; row >= 0 && rc == 0 && column < matrix->nbobjs; column++) {
        const uint64_t value = matrix->values[(size_t)row * matrix->nbobjs + column];

        if (matrix->objs[column] && value <= INT_MAX) {
            rc = nml_node_add_distance(node, (int)matrix->objs[column]->os_index, (int64_t)value);
        }
    }
    return rc;
}

static int read_node(hwloc_topology_t topology, struct hwloc_obj *object,
                     struct hwloc_distances_s *matrix, struct nml_machine *machine)
{
    struct nml_node *node = nml_machine_add_node(machine, (int)object->os_index);

    if (!node || read_distances(matrix, object, node) < 0) {
        return -ENOMEM;
    }
    node->cpus = nml_idset_of_bitmap(owns_its_cpus(topology, object) ? object->cpuset : NULL);
    if (has_sizes(topology) && object->attr->numanode.local_memory <= NML_LARGEST_NODE_BYTES) {
        node->memory_bytes = (int64_t)object->attr->numanode.local_memory;
    }
    return nml_string_set(&node->memory_kind, object->subtype);
}

int nml_xml_read_nodes(hwloc_topology_t topology, struct nml_machine *machine)
{
    struct hwloc_distances_s *matrix = NULL;
    struct nml_idset seen = {0};
    unsigned count = 1;
    int rc = 0;

    if (hwloc_distances_get_by_type(topology, HWLOC_OBJ_NUMANODE, &count, &matrix,
                                    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) < 0 ||
        count == 0) {
        matrix = NULL;
    }
    for (struct hwloc_obj *object = NULL; rc == 0 && (object = next_node(topology, object));) {
        if (object->os_index < NML_MAX_NODES && !nml_idset_has(&seen, (int)object->os_index)) {
            nml_idset_add(&seen, (int)object->os_index);
            rc = read_node(topology, object, matrix, machine);
        }
    }
    if (matrix) {
        hwloc_distances_release(topology, matrix);
    }
    return rc;
}
