/* The nodes, sockets, caches and cores of lstopo's tree. */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "import/tools/lstopo/tree.h"
#include "model/host/topology.h"

static struct nml_idset cpus_of(const struct nml_tree *tree, const struct nml_object *object)
{
    struct nml_idset cpus = {0};

    for (const struct nml_object *at = object; at < tree->objects.items + object->end; at++) {
        if (at->type == NML_OBJECT_PU) {
            nml_idset_add(&cpus, at->physical);
        }
    }
    return cpus;
}

/* "MCDRAM" of "NUMANode(MCDRAM)"; empty if it has none. */
static struct nml_phrase memory_kind_of(const struct nml_object *node)
{
    const char *kind = nml_scan(node->text, "NUMANode(");

    return nml_phrase_of("%.*s", kind ? (int)strcspn(kind, ")") : 0, kind ? kind : "");
}

static bool is_special_memory(const struct nml_object *node)
{
    return nml_scan(node->text, "NUMANode(") && !nml_scan(node->text, "NUMANode(DRAM)");
}

/* The real owner of CPUs is plain memory, is near the fewest CPUs, and was numbered first. */
static int compare_claims(const void *left, const void *right)
{
    const struct nml_tree_node *a = left;
    const struct nml_tree_node *b = right;

    if (is_special_memory(a->node) != is_special_memory(b->node)) {
        return is_special_memory(a->node) ? 1 : -1;
    }
    return a->scope->pu_count != b->scope->pu_count ? a->scope->pu_count - b->scope->pu_count
                                                    : a->id - b->id;
}

/* In hwloc 1 a node contains its CPUs. In hwloc 2 it is beside them, or under a cache of its own.
 */
static const struct nml_object *scope_of(const struct nml_tree *tree, const struct nml_object *node)
{
    const struct nml_object *objects = tree->objects.items;
    const struct nml_object *scope = &objects[node->parent];

    if (node->end > node - objects + 1) {
        return node;
    }
    while (nml_scan(scope->text, "MemCache")) {
        scope = &objects[scope->parent];
    }
    return scope;
}

static int list_nodes(const struct nml_tree *tree, struct nml_tree_nodes *nodes)
{
    const struct nml_object *root = tree->objects.items;
    /* hwloc 1 shows no node if there is only one, and then gives the machine's size as its own. */
    bool single = root->size_bytes > 0 && !nml_object_find(root, " total)");
    struct nml_tree_node *node;

    NML_FOR_EACH (object, tree->objects) {
        single = single && object->type != NML_OBJECT_NODE;
        if (object->type == NML_OBJECT_NODE && object->physical >= 0) {
            if (!(node = NML_LIST_ADD(nodes))) {
                return -ENOMEM;
            }
            *node = (struct nml_tree_node){object, scope_of(tree, object), object->physical, true};
        }
    }
    if (single && !tree->abridged) {
        if (!(node = NML_LIST_ADD(nodes))) {
            return -ENOMEM;
        }
        *node = (struct nml_tree_node){root, root, 0, true};
    }
    NML_LIST_SORT(nodes, compare_claims);
    for (size_t i = 0; i < nodes->count; i++) {
        node = &nodes->items[i];
        for (size_t rival = 0; node->owns_cpus && rival < i; rival++) {
            node->owns_cpus = !nodes->items[rival].owns_cpus ||
                              !nml_objects_overlap(tree, node->scope, nodes->items[rival].scope);
        }
    }
    return 0;
}

/* lstopo rounds a size to the largest unit of which it has ten. */
static int64_t rounding_bytes(int64_t size_bytes)
{
    int64_t unit_bytes = NML_KIB;

    while (size_bytes / NML_KIB >= 10 * unit_bytes) {
        unit_bytes *= NML_KIB;
    }
    return unit_bytes / 2;
}

static bool lacks_memory(const struct nml_tree *tree, const struct nml_tree_nodes *nodes)
{
    const int64_t total_bytes = tree->objects.items->size_bytes;
    int64_t most_bytes = rounding_bytes(total_bytes);

    NML_FOR_EACH (node, *nodes) {
        most_bytes += NML_MAX(node->node->size_bytes, 0) + rounding_bytes(node->node->size_bytes);
    }
    return nodes->count > 0 && most_bytes < total_bytes;
}

/* Why the tree does not have all of the machine's CPUs, as a clause; NULL if it seems to. */
static const char *find_gap(const struct nml_tree *tree, const struct nml_tree_nodes *nodes)
{
    const struct nml_object *root = tree->objects.items;
    const struct nml_idset cpus = cpus_of(tree, root);
    int counts[NML_OBJECT_PU + 1] = {0};
    int first_package_pus = 0;
    int last_package_pus = 0;
    bool skips = tree->abridged || lacks_memory(tree, nodes);

    NML_FOR_EACH (object, tree->objects) {
        const bool numbered = object->type == NML_OBJECT_PACKAGE || object->type == NML_OBJECT_L3 ||
                              object->type == NML_OBJECT_CORE || object->type == NML_OBJECT_PU;

        if (numbered) {
            skips |= object->pu_count == 0 ||
                     (object->logical >= 0 && object->logical != counts[object->type]);
            counts[object->type]++;
        }
        if (object->type == NML_OBJECT_PACKAGE) {
            first_package_pus = first_package_pus ? first_package_pus : object->pu_count;
            last_package_pus = object->pu_count;
        }
    }
    if (skips || root->pu_count == 0) {
        return "it leaves out lines or CPUs";
    }
    if (nml_idset_count(&cpus) != root->pu_count) {
        return "it lacks the CPUs' numbers (P#)";
    }
    /* Equal sockets may have gaps in their numbers, as on POWER with SMT off. */
    if (last_package_pus < first_package_pus ||
        (nml_idset_next(&cpus, root->pu_count - 1) >= 0 &&
         (counts[NML_OBJECT_PACKAGE] < 2 || last_package_pus != first_package_pus))) {
        return "it is cut short, or some CPUs were offline or outside its cpuset";
    }
    return NULL;
}

static int add_nodes(struct nml_machine *machine, const struct nml_tree *tree,
                     const struct nml_tree_nodes *nodes, bool whole)
{
    NML_FOR_EACH (listed, *nodes) {
        struct nml_node *node = nml_machine_add_node(machine, listed->id);
        const struct nml_phrase kind = memory_kind_of(listed->node);

        if (!node || nml_string_set(&node->memory_kind, kind.text[0] ? kind.text : NULL) < 0) {
            return -ENOMEM;
        }
        node->memory_bytes = listed->node->size_bytes;
        /* A node without memory has no size, but neither has one in a tree without any sizes. */
        if (node->memory_bytes < 0 && whole && tree->objects.items->size_bytes > 0) {
            node->memory_bytes = 0;
        }
        if (whole) {
            node->cpus = listed->owns_cpus ? cpus_of(tree, listed->scope) : (struct nml_idset){0};
        } else if (listed->owns_cpus && listed->scope->pu_count > 0) {
            node->has_cpus = NML_YES;
        }
    }
    return 0;
}

static int64_t cache_bytes(const struct nml_tree *tree, const struct nml_object *object,
                           enum nml_object_type type)
{
    while (object->type != type && object->parent >= 0) {
        object = &tree->objects.items[object->parent];
    }
    return object->type == type && object->size_bytes > 0 ? object->size_bytes : NML_UNKNOWN;
}

static int add_part(struct nml_machine *machine, const struct nml_tree *tree,
                    const struct nml_object *object)
{
    const struct nml_idset cpus = cpus_of(tree, object);
    struct nml_package *package;
    struct nml_l3_group *group;
    struct nml_core *core;

    if (object->type == NML_OBJECT_PACKAGE) {
        /* Packages are in the order of their ids, which only -p and -v show. */
        package = nml_machine_add_package(
            machine, object->physical >= 0 ? object->physical : (int)machine->packages.count);
        if (package) {
            package->cpus = cpus;
        }
        return package ? 0 : -ENOMEM;
    }
    if (object->type == NML_OBJECT_L3) {
        group = nml_machine_add_l3_group(machine, &cpus);
        if (group) {
            group->size_bytes = cache_bytes(tree, object, NML_OBJECT_L3);
        }
        return group ? 0 : -ENOMEM;
    }
    core = nml_machine_add_core(machine, &cpus);
    if (core) {
        core->l1d_bytes = cache_bytes(tree, object, NML_OBJECT_L1D);
        core->l2_bytes = cache_bytes(tree, object, NML_OBJECT_L2);
    }
    return core ? 0 : -ENOMEM;
}

static int add_cpus(struct nml_snapshot *part, const struct nml_tree *tree)
{
    struct nml_machine *machine = &part->machine;
    const struct nml_idset ids = nml_node_ids(machine);
    const struct nml_idset in_nodes = nml_cpus_of_nodes(machine, &ids);
    struct nml_idset stray;
    int rc = 0;

    machine->cpus = cpus_of(tree, tree->objects.items);
    NML_FOR_EACH (object, tree->objects) {
        if (rc == 0 && (object->type == NML_OBJECT_PACKAGE || object->type == NML_OBJECT_L3 ||
                        object->type == NML_OBJECT_CORE)) {
            rc = add_part(machine, tree, object);
        }
    }
    stray = nml_idset_minus(&machine->cpus, &in_nodes);
    if (rc < 0 || machine->nodes.count == 0 || nml_idset_is_empty(&stray)) {
        return rc;
    }
    /* Without --disallowed, lstopo hides the nodes that have no memory. */
    machine->nodes_partial = NML_YES;
    return nml_snapshot_warn(part,
                             "some CPUs belong to no NUMA node (their node is offline, or has no "
                             "memory and was left out; numactl -H would tell); affected CPUs: %s",
                             nml_idset_phrase(&stray).text);
}

int nml_tree_describe(struct nml_paste *paste, const struct nml_tree *tree)
{
    struct nml_machine *machine = &paste->part->machine;
    struct nml_tree_nodes nodes = {0};
    int rc = list_nodes(tree, &nodes);
    const char *gap = rc == 0 ? find_gap(tree, &nodes) : NULL;

    rc = rc < 0 ? rc : add_nodes(machine, tree, &nodes, !gap);
    if (rc == 0 && gap) {
        machine->nodes_partial = nodes.count > 0 ? NML_YES : NML_MAYBE;
        rc = nml_snapshot_warn(paste->part,
                               "lstopo's output gives no sockets, cores or CPUs, because %s; paste "
                               "the whole output of lstopo-no-graphics --whole-system",
                               gap);
    } else if (rc == 0) {
        rc = add_cpus(paste->part, tree);
    }
    rc = rc < 0 ? rc : nml_tree_add_devices(paste, tree, &nodes);
    free(nodes.items);
    return rc;
}
