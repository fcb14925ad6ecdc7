/* Each L3 group has its own link to memory, and each node its own channels. */
#include "plan/search.h"

/* The one that has given the fewest threads, and of those the least held; NML_UNKNOWN if all are
 * empty. */
static int choose_cell(const struct nml_stock *stock, const struct nml_node_stock *node)
{
    const struct nml_group_stock *best = NULL;
    int chosen = NML_UNKNOWN;

    for (int cell = node->first_cell; cell < node->end_cell; cell++) {
        const struct nml_group_stock *group = &stock->groups[stock->cells[cell].group];

        if (stock->cells[cell].next < stock->cells[cell].end &&
            (!best || group->instances < best->instances ||
             (group->instances == best->instances && group->pressure < best->pressure))) {
            best = group;
            chosen = cell;
        }
    }
    return chosen;
}

/* The same for nodes that have this many slots; the sockets take turns too. */
static int choose_node(const struct nml_stock *stock, const struct nml_region *region, int slots)
{
    const struct nml_node_stock *best = NULL;

    for (int i = 0; i < region->count; i++) {
        const struct nml_node_stock *node = &stock->nodes[region->nodes[i]];

        if (node->free >= slots &&
            (!best || node->instances < best->instances ||
             (node->instances == best->instances &&
              stock->socket_instances[node->socket] < stock->socket_instances[best->socket]))) {
            best = node;
        }
    }
    return best ? (int)(best - stock->nodes) : NML_UNKNOWN;
}

void nml_spread(struct nml_stock *stock, const struct nml_region *region, int threads,
                bool one_node, struct nml_idset *cpus)
{
    const int only = one_node ? choose_node(stock, region, threads) : NML_UNKNOWN;

    for (int i = 0; i < threads; i++) {
        const int node = only >= 0 ? only : choose_node(stock, region, 1);
        const int cell = choose_cell(stock, &stock->nodes[node]);

        nml_stock_draw(stock, node, cell, 1, cpus);
        stock->groups[stock->cells[cell].group].instances++;
        stock->nodes[node].instances++;
        stock->socket_instances[stock->nodes[node].socket]++;
    }
}
