/* A node's slots are sorted by L3 group and core, so each share is a run of them. */
#include "plan/per/per.h"

/* Workers wait for the slowest, so to keep groups whole, a share may be only this much short. */
#define LEAST_SHARE_OF_EVEN 0.75

struct cores {
    int of_cell[NML_MAX_CPUS];
    int cells;
    int total;
};

static void split_evenly(int cores, int *sizes, int count)
{
    for (int i = 0; i < count; i++) {
        sizes[i] = cores / count + (i < cores % count);
    }
}

/* For at least as many shares as groups: each share lies within one group. */
static void split_cells(const struct cores *cores, int *sizes, int count)
{
    int extra[NML_MAX_CPUS] = {0};

    for (int placed = cores->cells; placed < count; placed++) {
        int roomiest = 0;

        for (int cell = 1; cell < cores->cells; cell++) {
            if (cores->of_cell[cell] * (extra[roomiest] + 2) >
                cores->of_cell[roomiest] * (extra[cell] + 2)) {
                roomiest = cell;
            }
        }
        extra[roomiest]++;
    }
    for (int cell = 0; cell < cores->cells; cell++) {
        split_evenly(cores->of_cell[cell], sizes, extra[cell] + 1);
        sizes += extra[cell] + 1;
    }
}

/* For fewer: each group goes to the share in which its middle would lie. */
static void join_cells(const struct cores *cores, int *sizes, int count)
{
    int before = 0;

    for (int cell = 0; cell < cores->cells; cell++) {
        sizes[(2 * before + cores->of_cell[cell]) * count / (2 * cores->total)] +=
            cores->of_cell[cell];
        before += cores->of_cell[cell];
    }
}

void nml_share_out(struct nml_cpu_pool *pool, int node, struct nml_idset *const *shares, int count)
{
    const struct nml_pool_node *own = &pool->nodes[node];
    struct cores cores = {.cells = own->end_cell - own->first_cell};
    int sizes[NML_MAX_CPUS] = {0};
    int share = 0;

    for (int cell = own->first_cell; cell < own->end_cell; cell++) {
        for (int slot = pool->cells[cell].next; slot < pool->cells[cell].end; slot++) {
            cores.of_cell[cell - own->first_cell] += pool->slots[slot].sibling == 0;
            cores.total += pool->slots[slot].sibling == 0;
        }
    }
    if (count == 0 || cores.total == 0) {
        return;
    }
    (count >= cores.cells ? split_cells : join_cells)(&cores, sizes, count);
    for (int i = 0; i < count; i++) {
        if (sizes[i] * count < LEAST_SHARE_OF_EVEN * cores.total) {
            split_evenly(cores.total, sizes, count);
            break;
        }
    }
    for (int cell = own->first_cell; cell < own->end_cell; cell++) {
        while (pool->cells[cell].next < pool->cells[cell].end) {
            if (pool->slots[pool->cells[cell].next].sibling == 0) {
                share += sizes[share] == 0;
                sizes[share]--;
            }
            nml_cpu_pool_draw(pool, node, cell, 1, shares[share]);
        }
    }
}
