/* The two ways to choose an instance's CPUs. Both take them out of the pool. */
#pragma once

#include "plan/cpu_pool.h"

/* The nodes to choose from, as indexes into the pool's. Together they have enough free slots. */
struct nml_region {
    int nodes[NML_MAX_NODES];
    int count;
    /* One of several instances: if it must span L3 groups, then rather more of them in one node. */
    bool prefers_one_node;
};

/* The fewest L3 groups, then the fewest nodes, then the fewest sockets. */
int nml_gather(struct nml_cpu_pool *pool, const struct nml_region *region, int threads,
               int home_node, struct nml_idset *cpus);

/* As many nodes, and as many L3 groups in each, as there are. With one_node, the least used that
 * will do. */
void nml_spread(struct nml_cpu_pool *pool, const struct nml_region *region, int threads,
                bool one_node, struct nml_idset *cpus);
