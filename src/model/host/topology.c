#include "model/host/topology.h"

#include <stdlib.h>
#include <string.h>

const struct nml_node *nml_node_by_id(const struct nml_machine *machine, int id)
{
    /* Nodes are nearly always numbered without gaps. */
    if ((size_t)id < machine->nodes.count && machine->nodes.items[id].id == id) {
        return &machine->nodes.items[id];
    }
    NML_FOR_EACH (node, machine->nodes) {
        if (node->id == id) {
            return node;
        }
    }
    return NULL;
}

const struct nml_core *nml_core_of_cpu(const struct nml_machine *machine, int cpu)
{
    NML_FOR_EACH (core, machine->cores) {
        if (nml_idset_has(&core->cpus, cpu)) {
            return core;
        }
    }
    return NULL;
}

const struct nml_l3_group *nml_l3_group_of_cpu(const struct nml_machine *machine, int cpu)
{
    NML_FOR_EACH (group, machine->l3_groups) {
        if (nml_idset_has(&group->cpus, cpu)) {
            return group;
        }
    }
    return NULL;
}

const struct nml_device *nml_device_by_name(const struct nml_machine *machine, const char *name)
{
    NML_FOR_EACH (device, machine->devices) {
        if (strcmp(device->name, name) == 0) {
            return device;
        }
    }
    return NULL;
}

bool nml_has_cpu_flag(const struct nml_machine *machine, const char *flag)
{
    return machine->cpu_flags && nml_string_has_word(machine->cpu_flags, " ", flag);
}

bool nml_knows_cores(const struct nml_machine *machine)
{
    return machine->cores.count > 0 ||
           (machine->counts.cores > 0 && machine->counts.cores == machine->counts.cpus);
}

int64_t nml_node_distance(const struct nml_node *node, int to)
{
    if ((size_t)to < node->distances.count && node->distances.items[to].node == to) {
        return node->distances.items[to].value;
    }
    NML_FOR_EACH (distance, node->distances) {
        if (distance->node == to) {
            return distance->value;
        }
    }
    return NML_UNKNOWN;
}

int nml_nearest_node(const struct nml_machine *machine, int from,
                     const struct nml_idset *candidates)
{
    const struct nml_node *node = nml_node_by_id(machine, from);
    int nearest = nml_idset_first(candidates);
    int64_t least = INT64_MAX;

    if (nml_idset_has(candidates, from)) {
        return from;
    }
    NML_FOR_EACH_ID (candidate, candidates) {
        const int64_t distance = node ? nml_node_distance(node, candidate) : NML_UNKNOWN;

        if (distance >= 0 && distance < least) {
            least = distance;
            nearest = candidate;
        }
    }
    return nearest;
}

static struct nml_idset nodes_where(const struct nml_machine *machine,
                                    bool (*matches)(const struct nml_node *))
{
    struct nml_idset ids = {0};

    NML_FOR_EACH (node, machine->nodes) {
        if (!matches || matches(node)) {
            nml_idset_add(&ids, node->id);
        }
    }
    return ids;
}

bool nml_node_has_cpus(const struct nml_node *node)
{
    return node->has_cpus == NML_YES || !nml_idset_is_empty(&node->cpus);
}

static bool may_have_memory(const struct nml_node *node)
{
    return node->memory_bytes != 0;
}

struct nml_idset nml_node_ids(const struct nml_machine *machine)
{
    return nodes_where(machine, NULL);
}

struct nml_idset nml_nodes_with_cpus(const struct nml_machine *machine)
{
    return nodes_where(machine, nml_node_has_cpus);
}

struct nml_idset nml_nodes_with_memory(const struct nml_machine *machine)
{
    return nodes_where(machine, may_have_memory);
}

struct nml_idset nml_nodes_of_cpus(const struct nml_machine *machine, const struct nml_idset *cpus)
{
    const struct nml_sparse_set sparse = nml_sparse_set_of(cpus);
    struct nml_idset ids = {0};

    NML_FOR_EACH (node, machine->nodes) {
        if (nml_sparse_set_meets(&sparse, &node->cpus)) {
            nml_idset_add(&ids, node->id);
        }
    }
    return ids;
}

struct nml_idset nml_cpus_of_nodes(const struct nml_machine *machine, const struct nml_idset *nodes)
{
    struct nml_idset cpus = {0};

    NML_FOR_EACH (node, machine->nodes) {
        if (nml_idset_has(nodes, node->id)) {
            cpus = nml_idset_or(&cpus, &node->cpus);
        }
    }
    return cpus;
}

struct nml_idset nml_cpus_of_sockets(const struct nml_machine *machine,
                                     const struct nml_idset *cpus)
{
    struct nml_idset all = *cpus;

    NML_FOR_EACH (package, machine->packages) {
        if (nml_idset_meets(&package->cpus, cpus)) {
            all = nml_idset_or(&all, &package->cpus);
        }
    }
    return all;
}

int nml_count_cores(const struct nml_machine *machine, const struct nml_idset *cpus)
{
    const struct nml_sparse_set sparse = nml_sparse_set_of(cpus);
    int count = 0;

    NML_FOR_EACH (core, machine->cores) {
        count += nml_sparse_set_meets(&sparse, &core->cpus);
    }
    return count;
}

int nml_count_packages(const struct nml_machine *machine, const struct nml_idset *cpus)
{
    const struct nml_sparse_set sparse = nml_sparse_set_of(cpus);
    int count = 0;

    NML_FOR_EACH (package, machine->packages) {
        count += nml_sparse_set_meets(&sparse, &package->cpus);
    }
    return count;
}

int nml_count_l3_groups(const struct nml_machine *machine, const struct nml_idset *cpus)
{
    const struct nml_sparse_set sparse = nml_sparse_set_of(cpus);
    int count = 0;

    NML_FOR_EACH (group, machine->l3_groups) {
        count += nml_sparse_set_meets(&sparse, &group->cpus);
    }
    return count;
}

int64_t nml_cache_bytes(const struct nml_machine *machine, const struct nml_idset *cpus)
{
    int64_t bytes = 0;

    NML_FOR_EACH (core, machine->cores) {
        if (core->l2_bytes > 0 && nml_idset_meets(&core->cpus, cpus)) {
            bytes += core->l2_bytes;
        }
    }
    NML_FOR_EACH (group, machine->l3_groups) {
        if (group->size_bytes > 0 && nml_idset_meets(&group->cpus, cpus)) {
            bytes += group->size_bytes;
        }
    }
    return bytes;
}

struct nml_place *nml_places_new(const struct nml_machine *machine)
{
    struct nml_place *places = malloc(NML_MAX_CPUS * sizeof(*places));

    if (!places) {
        return NULL;
    }
    for (size_t cpu = 0; cpu < NML_MAX_CPUS; cpu++) {
        places[cpu] = (struct nml_place){NML_UNKNOWN, NML_UNKNOWN, NML_UNKNOWN, NML_UNKNOWN};
    }
#define NOTE_MEMBERS(list, member)                           \
    NML_FOR_EACH (part, list) {                              \
        NML_FOR_EACH_ID (cpu, &part->cpus) {                 \
            places[cpu].member = (int)(part - (list).items); \
        }                                                    \
    }
    NOTE_MEMBERS(machine->cores, core)
    NOTE_MEMBERS(machine->l3_groups, l3_group)
    NOTE_MEMBERS(machine->nodes, node)
    NOTE_MEMBERS(machine->packages, package)
    return places;
}

struct nml_idset nml_nodes_at(const struct nml_machine *machine, const struct nml_place *places,
                              const struct nml_idset *cpus)
{
    struct nml_idset ids = {0};

    NML_FOR_EACH_ID (cpu, cpus) {
        if (places[cpu].node >= 0) {
            nml_idset_add(&ids, machine->nodes.items[places[cpu].node].id);
        }
    }
    return ids;
}

static bool share(int a, int b)
{
    return a >= 0 && a == b;
}

enum nml_relation nml_relation_of(const struct nml_place *a, const struct nml_place *b)
{
    if (share(a->core, b->core)) {
        return NML_SMT_SIBLINGS;
    }
    /* Before the node, which may span sockets. */
    if (a->package >= 0 && b->package >= 0 && a->package != b->package) {
        return NML_OTHER_SOCKET;
    }
    /* Sub-NUMA clusters claim one L3, but each has only its own part of it close by. */
    if (share(a->l3_group, b->l3_group) && a->node == b->node) {
        return NML_SAME_L3;
    }
    if (share(a->node, b->node)) {
        return NML_SAME_NODE;
    }
    return share(a->package, b->package) ? NML_SAME_SOCKET : NML_UNRELATED;
}

/* Adds cpus to seen, and those that were there already to twice. */
static void tally(const struct nml_idset *cpus, struct nml_idset *seen, struct nml_idset *twice)
{
    NML_FOR_EACH_ID (cpu, cpus) {
        nml_idset_add(nml_idset_has(seen, cpu) ? twice : seen, cpu);
    }
}

/* package_of counts from 1, and has 0 for a CPU in no package. */
static bool spans_packages(const struct nml_idset *cpus, const uint16_t *package_of)
{
    uint16_t seen = 0;

    NML_FOR_EACH_ID (cpu, cpus) {
        if (seen && package_of[cpu] && package_of[cpu] != seen) {
            return true;
        }
        seen = seen ? seen : package_of[cpu];
    }
    return false;
}

struct nml_contradictions nml_find_contradictions(const struct nml_machine *machine)
{
    struct nml_contradictions found = {0};
    struct nml_idset in_nodes = {0};
    struct nml_idset in_cores = {0};
    struct nml_idset in_groups = {0};
    uint16_t package_of[NML_MAX_CPUS] = {0};
    bool nodes_known = !machine->nodes.unknown && machine->nodes_partial != NML_YES;

    NML_FOR_EACH (node, machine->nodes) {
        tally(&node->cpus, &in_nodes, &found.cpus_in_several_nodes);
        nodes_known = nodes_known && !node->cpus.unknown;
    }
    if (nodes_known) {
        found.cpus_without_node = nml_idset_minus(&machine->cpus, &in_nodes);
    }
    NML_FOR_EACH (core, machine->cores) {
        tally(&core->cpus, &in_cores, &found.cpus_in_several_cores);
    }
    NML_FOR_EACH (package, machine->packages) {
        NML_FOR_EACH_ID (cpu, &package->cpus) {
            package_of[cpu] = (uint16_t)(package - machine->packages.items + 1);
        }
    }
    NML_FOR_EACH (group, machine->l3_groups) {
        tally(&group->cpus, &in_groups, &found.cpus_in_several_l3_groups);
        if (spans_packages(&group->cpus, package_of)) {
            found.cpus_in_l3_across_packages =
                nml_idset_or(&found.cpus_in_l3_across_packages, &group->cpus);
        }
    }
    return found;
}
