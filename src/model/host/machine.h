/* The hardware. Everything covers what is online, whether or not this process may use it. */
#pragma once

#include "model/host/device.h"
#include "model/host/dimm.h"
#include "model/host/node_memory.h"
#include "model/host/oom_kill.h"

struct nml_counts {
    int packages;
    int cores;
    int cpus;
    int nodes;
    int l3_groups;
    struct json_t *foreign;
};

struct nml_allowed {
    struct nml_idset cpus;
    struct nml_idset memory_nodes;
    struct json_t *foreign;
};

struct nml_package {
    int id;
    struct nml_idset cpus;
    struct json_t *foreign;
};

enum nml_core_kind {
    NML_CORE_UNKNOWN,
    NML_CORE_STANDARD, /* the machine has only one kind of core */
    NML_CORE_PERFORMANCE,
    NML_CORE_EFFICIENCY,
};

struct nml_core {
    struct nml_idset cpus;
    enum nml_core_kind kind;
    int64_t l1d_bytes;
    /* The whole cache, even where neighbouring cores share it. */
    int64_t l2_bytes;
    struct json_t *foreign;
};

/* A larger size is garbage, and would not fit the saved form. */
#define NML_LARGEST_NODE_BYTES (INT64_C(900) << 40)

struct nml_node {
    int id;
    struct nml_idset cpus;
    /* For a source that says whether there are CPUs without listing them. */
    enum nml_tristate has_cpus;
    int64_t memory_bytes;
    /* "HBM", "GPUMemory" and the like, where the source says. */
    char *memory_kind;
    struct nml_distances distances;
    struct nml_node_usage usage;
    /* Those that have pages. */
    NML_LIST(struct nml_huge_pool) huge_pools;
    struct nml_node_counters counters;
    struct json_t *foreign;
};

struct nml_l3_group {
    struct nml_idset cpus;
    int64_t size_bytes;
    struct json_t *foreign;
};

/* What a source says of the L3 caches without listing them. */
struct nml_l3_summary {
    int64_t group_bytes;
    int64_t total_bytes;
    struct json_t *foreign;
};

struct nml_machine {
    char *model;
    /* As /proc/cpuinfo has them on x86: "HygonGenuine", 24, 1. */
    char *vendor;
    int cpu_family;
    int cpu_model;
    char *architecture;
    /* Separated by spaces. */
    char *cpu_flags;
    enum nml_tristate virtual_machine;
    /* Separate from the lists, since a source may give a count without the members. */
    struct nml_counts counts;
    struct nml_idset cpus;
    struct nml_idset offline_cpus;
    struct nml_allowed allowed;
    NML_LIST(struct nml_package) packages;
    NML_LIST(struct nml_core) cores;
    NML_LIST(struct nml_node) nodes;
    /* Yes when the source was a fragment, so that the list does not give the count. */
    enum nml_tristate nodes_partial;
    NML_LIST(struct nml_l3_group) l3_groups;
    struct nml_l3_summary l3;
    struct nml_dimms dimms;
    enum nml_dimm_listing dimms_listed;
    /* Yes if firmware's own table is wrong or lacks slots, so that no tool would show more. */
    enum nml_tristate dimm_table_faulty;
    /* Yes if the source does not say how many slots there are, so its end may be missing. */
    enum nml_tristate dimms_uncounted;
    NML_LIST(struct nml_device) devices;
    NML_LIST(struct nml_alias) aliases;
    /* Unknown unless the kernel's log was read, or no process has been killed since boot. */
    struct nml_oom_kills oom_kills;
    struct json_t *foreign;
};

extern const struct nml_schema nml_machine_schema;
extern const struct nml_schema nml_package_schema;
extern const struct nml_schema nml_core_schema;
extern const struct nml_schema nml_node_schema;
extern const struct nml_schema nml_l3_group_schema;
extern const struct nml_names nml_core_kind_names;

/* Each appends an entry whose other fields are unknown, and returns NULL when out of memory. */
struct nml_package *nml_machine_add_package(struct nml_machine *machine, int id);
struct nml_core *nml_machine_add_core(struct nml_machine *machine, const struct nml_idset *cpus);
struct nml_node *nml_machine_add_node(struct nml_machine *machine, int id);
struct nml_l3_group *nml_machine_add_l3_group(struct nml_machine *machine,
                                              const struct nml_idset *cpus);

/* The node with this id, added if there is none. */
struct nml_node *nml_machine_node(struct nml_machine *machine, int id);

/* pci may be NULL. */
int nml_machine_add_device(struct nml_machine *machine, enum nml_device_kind kind, const char *name,
                           const char *pci, const struct nml_idset *nodes);
int nml_node_add_distance(struct nml_node *node, int to, int64_t value);

/* Sorts the lists, and takes from them the counts that are still unknown. */
void nml_machine_settle(struct nml_machine *machine);
