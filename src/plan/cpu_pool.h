/* The CPUs that a plan may take, laid out for the search. */
#pragma once

#include "plan/plan.h"
#include "plan/target.h"

/* Room for one thread: a core or, with SMT, a CPU. */
struct nml_slot {
    int cpu;
    /* An index into the pool's nodes. */
    int node;
    int group;
    int core;
    /* 0 for a core's first CPU. */
    int sibling;
    /* How many other processes are pinned to its core or busy on it. */
    int pressure;
    bool slow;
    /* Its sibling is not ours, and may be busy. */
    bool partial;
    /* Its core takes the interrupts of a busy adapter. */
    bool interrupted;
    /* These two only decide the order. */
    bool spread_first;
    bool last_resort;
};

/* The part of an L3 group in one node. The slots from next to end are free, the best first. */
struct nml_pool_cell {
    int group;
    int first;
    int next;
    int end;
};

struct nml_pool_group {
    /* Other pinned or busy processes, averaged over its CPUs. */
    double pressure;
    int instances;
    bool slow;
    bool has_target;
    /* Its lowest CPU, which serves as its id. */
    int first_cpu;
    /* For the search: its free slots within the nodes that are being tried. */
    int free;
};

struct nml_pool_node {
    const struct nml_node *node;
    /* An index, shared by the nodes of one socket. */
    int socket;
    int first_cell;
    int end_cell;
    int free;
    int instances;
    bool has_memory;
    bool in_target_socket;
    /* Slower or smaller than the best, as when channels are empty. */
    bool weak;
    /* Both are false unless the request prefers room. A full node may have cache to drop. */
    bool lacks_room;
    bool full;
    /* The nodes that the request's memory would take from here, and a fraction for how far. */
    double memory_cost;
    double target_distance;
};

struct nml_cpu_pool {
    const struct nml_machine *machine;
    /* Measured, where the snapshot has it; or NULL. */
    const struct nml_measurement *latency;
    bool groups_measured;
    bool groups_unknown;
    bool has_target_cpus;
    bool any_pressure;
    bool any_lacks_room;
    const struct nml_idset *isolated_cpus;
    const struct nml_load *load;
    struct nml_idset usable_cpus;
    struct nml_idset usable_memory;
    struct nml_slot *slots;
    struct nml_pool_cell *cells;
    struct nml_pool_group *groups;
    struct nml_pool_node *nodes;
    int slot_count;
    int cell_count;
    int node_count;
    int *socket_instances;
    int *slot_of_cpu;
};

/* Whatever the result, the pool must be released. */
int nml_cpu_pool_take(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                      const struct nml_target *target, struct nml_cpu_pool *pool,
                      struct nml_error *error);
void nml_cpu_pool_release(struct nml_cpu_pool *pool);

/* In ns if every latency was measured, or else the firmware's distance. Only the order matters. */
double nml_cpu_pool_distance(const struct nml_cpu_pool *pool, const struct nml_node *from, int to);

/* Takes up to count of a cell's slots into cpus, and returns how many. */
int nml_cpu_pool_draw(struct nml_cpu_pool *pool, int node, int cell, int count,
                      struct nml_idset *cpus);
