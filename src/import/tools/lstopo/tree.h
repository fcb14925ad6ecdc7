/* lstopo's objects, between reading its lines and describing the machine. */
#pragma once

#include "import/paste.h"

enum nml_object_type {
    NML_OBJECT_MACHINE,
    NML_OBJECT_GROUP,
    NML_OBJECT_PACKAGE,
    NML_OBJECT_DIE,
    NML_OBJECT_NODE,
    NML_OBJECT_L3,
    NML_OBJECT_L2,
    NML_OBJECT_L1D,
    NML_OBJECT_OTHER_CACHE,
    NML_OBJECT_CORE,
    NML_OBJECT_PU,
    /* From here on, objects have no CPUs. */
    NML_OBJECT_HOST_BRIDGE,
    NML_OBJECT_BRIDGE,
    NML_OBJECT_PCI,
    NML_OBJECT_NETWORK,
    NML_OBJECT_RDMA,
    NML_OBJECT_GPU,
    NML_OBJECT_DISK,
    NML_OBJECT_MISC,
};

struct nml_object {
    enum nml_object_type type;
    /* Its part of its line, from the name of its type on. */
    const char *text;
    int length;
    /* Its L# and P#, or NML_UNKNOWN. */
    int logical;
    int physical;
    int64_t size_bytes;
    /* How many identical PCI functions it stands for. */
    int copies;
    int indent;
    /* Indexes of objects. Its descendants follow it, up to `end`. The first has no parent. */
    int parent;
    int end;
    int pu_count;
};

struct nml_tree {
    NML_LIST(struct nml_object) objects;
    /* Lines were left out. */
    bool abridged;
    /* The indentation was lost, so that the nesting comes from the order. */
    bool flat;
};

/* A node, and the object whose CPUs and devices are near it. */
struct nml_tree_node {
    const struct nml_object *node;
    const struct nml_object *scope;
    int id;
    /* No for HBM, CXL and the like, which hwloc shows beside the node that has the CPUs. */
    bool owns_cpus;
};

struct nml_tree_nodes {
    struct nml_tree_node *items;
    size_t count;
    bool unknown;
};

/* What follows the words in the object's own text, or NULL. */
const char *nml_object_find(const struct nml_object *object, const char *words);

/* Whether the two are the same, or one contains the other. */
static inline bool nml_objects_overlap(const struct nml_tree *tree, const struct nml_object *a,
                                       const struct nml_object *b)
{
    return a - tree->objects.items < b->end && b - tree->objects.items < a->end;
}

int nml_tree_describe(struct nml_paste *paste, const struct nml_tree *tree);
int nml_tree_add_devices(struct nml_paste *paste, const struct nml_tree *tree,
                         const struct nml_tree_nodes *nodes);
