/*
 * Questions about a machine. It is not a strict tree: a node may have several L3 groups, and an L3
 * group several nodes, so answers come from intersecting sets of CPUs.
 */
#pragma once

#include "model/host/machine.h"

/* NULL when there is none. */
const struct nml_node *nml_node_by_id(const struct nml_machine *machine, int id);
const struct nml_core *nml_core_of_cpu(const struct nml_machine *machine, int cpu);
const struct nml_l3_group *nml_l3_group_of_cpu(const struct nml_machine *machine, int cpu);
const struct nml_device *nml_device_by_name(const struct nml_machine *machine, const char *name);

/* Both are false where it is unknown. */
bool nml_node_has_cpus(const struct nml_node *node);
bool nml_has_cpu_flag(const struct nml_machine *machine, const char *flag);

/* Whether it is known which CPUs share a core. */
bool nml_knows_cores(const struct nml_machine *machine);

/* The distance that firmware gives, or NML_UNKNOWN. */
int64_t nml_node_distance(const struct nml_node *node, int to);

/* The candidate that firmware puts nearest to a node; the node itself if it is one. */
int nml_nearest_node(const struct nml_machine *machine, int from,
                     const struct nml_idset *candidates);

struct nml_idset nml_node_ids(const struct nml_machine *machine);
struct nml_idset nml_nodes_with_cpus(const struct nml_machine *machine);

/* Those not known to be memoryless. */
struct nml_idset nml_nodes_with_memory(const struct nml_machine *machine);

struct nml_idset nml_nodes_of_cpus(const struct nml_machine *machine, const struct nml_idset *cpus);
struct nml_idset nml_cpus_of_nodes(const struct nml_machine *machine,
                                   const struct nml_idset *nodes);

/* The CPUs, and all others of their sockets. */
struct nml_idset nml_cpus_of_sockets(const struct nml_machine *machine,
                                     const struct nml_idset *cpus);

/* How many cores, packages or L3 groups contain any of the CPUs. */
int nml_count_cores(const struct nml_machine *machine, const struct nml_idset *cpus);
int nml_count_packages(const struct nml_machine *machine, const struct nml_idset *cpus);
int nml_count_l3_groups(const struct nml_machine *machine, const struct nml_idset *cpus);

/* The L2 and L3 that the CPUs can use together; 0 if no size is known. */
int64_t nml_cache_bytes(const struct nml_machine *machine, const struct nml_idset *cpus);

/* The closest thing that two CPUs are said to share. */
enum nml_relation {
    NML_SMT_SIBLINGS,
    NML_SAME_L3,
    NML_SAME_NODE,
    NML_SAME_SOCKET,
    NML_OTHER_SOCKET,
    NML_UNRELATED, /* as far as is known */
};

/* Where a CPU is: the index of each part that contains it, or NML_UNKNOWN. */
struct nml_place {
    int core;
    int l3_group;
    int node;
    int package;
};

/* NML_MAX_CPUS places, by CPU, to be freed. NULL: no memory. */
struct nml_place *nml_places_new(const struct nml_machine *machine);

/* A quicker nml_nodes_of_cpus, which finds only one node for a CPU that is in several. */
struct nml_idset nml_nodes_at(const struct nml_machine *machine, const struct nml_place *places,
                              const struct nml_idset *cpus);

enum nml_relation nml_relation_of(const struct nml_place *a, const struct nml_place *b);

/* All empty if the machine's description is consistent. */
struct nml_contradictions {
    struct nml_idset cpus_without_node;
    struct nml_idset cpus_in_several_nodes;
    struct nml_idset cpus_in_several_cores;
    struct nml_idset cpus_in_several_l3_groups;
    /* CPUs of an L3 group that reaches into more than one package. */
    struct nml_idset cpus_in_l3_across_packages;
};

struct nml_contradictions nml_find_contradictions(const struct nml_machine *machine);
