/* The ways to choose an instance's CPUs. They take them out of the pool. */
#pragma once

#include "plan/cpu_pool.h"

/* The nodes to choose from, as indexes into the pool's. Together they have enough free slots. */
struct nml_region {
    int nodes[NML_MAX_NODES];
    int count;
    /* For one of several instances: more L3 groups in one node are better than a second node. */
    bool prefers_one_node;
};

/* The fewest L3 groups, then the fewest nodes, then the fewest sockets. */
int nml_gather(struct nml_cpu_pool *pool, const struct nml_region *region, int threads,
               int home_node, struct nml_idset *cpus);

/* Over all nodes and their L3 groups. With one_node, only the least used node that has room. */
void nml_spread(struct nml_cpu_pool *pool, const struct nml_region *region, int threads,
                bool one_node, struct nml_idset *cpus);

/* Once all are drawn: exchanges interrupted cores for free ones, in as few L3 groups as before. */
int nml_avoid_interrupts(const struct nml_cpu_pool *pool, struct nml_plan *plan);
