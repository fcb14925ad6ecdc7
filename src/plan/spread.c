/* Each L3 group has its own link to memory, and each node its own channels. */
#include "plan/search.h"

/* The cell with the fewest threads so far, then the least pressure; NML_UNKNOWN if all are full. */
static int choose_cell(const struct nml_cpu_pool *pool, const struct nml_pool_node *node)
{
    const struct nml_pool_group *best = NULL;
    int chosen = NML_UNKNOWN;

    for (int cell = node->first_cell; cell < node->end_cell; cell++) {
        const struct nml_pool_group *group = &pool->groups[pool->cells[cell].group];

        if (pool->cells[cell].next < pool->cells[cell].end &&
            (!best || group->instances < best->instances ||
             (group->instances == best->instances && group->pressure < best->pressure))) {
            best = group;
            chosen = cell;
        }
    }
    return chosen;
}

/* The same for nodes that have this many slots; sockets alternate too. */
static int choose_node(const struct nml_cpu_pool *pool, const struct nml_region *region, int slots)
{
    const struct nml_pool_node *best = NULL;

    for (int i = 0; i < region->count; i++) {
        const struct nml_pool_node *node = &pool->nodes[region->nodes[i]];

        if (node->free >= slots &&
            (!best || node->instances < best->instances ||
             (node->instances == best->instances &&
              pool->socket_instances[node->socket] < pool->socket_instances[best->socket]))) {
            best = node;
        }
    }
    return best ? (int)(best - pool->nodes) : NML_UNKNOWN;
}

void nml_spread(struct nml_cpu_pool *pool, const struct nml_region *region, int threads,
                bool one_node, struct nml_idset *cpus)
{
    const int only = one_node ? choose_node(pool, region, threads) : NML_UNKNOWN;

    for (int i = 0; i < threads; i++) {
        const int node = only >= 0 ? only : choose_node(pool, region, 1);
        const int cell = choose_cell(pool, &pool->nodes[node]);

        nml_cpu_pool_draw(pool, node, cell, 1, cpus);
        pool->groups[pool->cells[cell].group].instances++;
        pool->nodes[node].instances++;
        pool->socket_instances[pool->nodes[node].socket]++;
    }
}
