/*
 * Moves instances off the cores that take a busy adapter's interrupts. Launches may disagree about
 * those, so each instance is first dealt its own spare slots, and moves only among them.
 */
#include "plan/search.h"

#include <stdlib.h>

struct dealer {
    const struct nml_cpu_pool *pool;
    /* By slot: the instance that has it or may take it, or NML_UNKNOWN. */
    int owners[NML_MAX_CPUS];
    /* By instance. */
    int dealt[NML_MAX_CPUS];
};

/* Of the instances that drew slots from these cells, the one that has been dealt the fewest. */
static int poorest_user(const struct dealer *dealer, int first_cell, int end_cell)
{
    const struct nml_pool_cell *cells = dealer->pool->cells;
    int poorest = NML_UNKNOWN;

    for (int cell = first_cell; cell < end_cell; cell++) {
        for (int slot = cells[cell].first; slot < cells[cell].next; slot++) {
            const int owner = dealer->owners[slot];

            if (owner >= 0 && (poorest < 0 || dealer->dealt[owner] < dealer->dealt[poorest])) {
                poorest = owner;
            }
        }
    }
    return poorest;
}

/* A cell in use goes core by core to its users; an unused one whole, to a user of its node. */
static void deal_cell(struct dealer *dealer, const struct nml_pool_node *node, int cell)
{
    const struct nml_cpu_pool *pool = dealer->pool;
    const bool in_use = poorest_user(dealer, cell, cell + 1) >= 0;
    int owner = poorest_user(dealer, node->first_cell, node->end_cell);

    for (int slot = pool->cells[cell].next; owner >= 0 && slot < pool->cells[cell].end; slot++) {
        if (in_use) {
            owner = pool->slots[slot].core == pool->slots[slot - 1].core
                        ? dealer->owners[slot - 1]
                        : poorest_user(dealer, cell, cell + 1);
        }
        dealer->owners[slot] = owner;
        if (owner >= 0) {
            dealer->dealt[owner]++;
        }
    }
}

/* Up to `most` of an instance's slots in a cell that take no interrupts, its present ones first. */
static struct nml_idset quiet_cpus(const struct dealer *dealer, int instance, int cell, int most)
{
    const struct nml_cpu_pool *pool = dealer->pool;
    struct nml_idset cpus = {0};

    for (int at = pool->cells[cell].first; most > 0 && at < pool->cells[cell].end; at++) {
        const struct nml_slot *slot = &pool->slots[at];

        if (dealer->owners[at] == instance && !slot->interrupted &&
            (at < pool->cells[cell].next || (slot->pressure == 0 && !slot->slow))) {
            nml_idset_add(&cpus, slot->cpu);
            most--;
        }
    }
    return cpus;
}

static void move_within_cell(const struct dealer *dealer, int instance, int cell,
                             struct nml_idset *cpus)
{
    const struct nml_cpu_pool *pool = dealer->pool;
    struct nml_idset present = {0};
    struct nml_idset chosen;

    for (int at = pool->cells[cell].first; at < pool->cells[cell].next; at++) {
        nml_idset_add(&present, dealer->owners[at] == instance ? pool->slots[at].cpu : NML_UNKNOWN);
    }
    chosen = quiet_cpus(dealer, instance, cell, nml_idset_count(&present));
    NML_FOR_EACH_ID (cpu, &present) {
        if (nml_idset_count(&chosen) < nml_idset_count(&present)) {
            nml_idset_add(&chosen, cpu);
        }
        nml_idset_remove(cpus, cpu);
    }
    *cpus = nml_idset_or(cpus, &chosen);
}

static bool is_interrupted(const struct nml_cpu_pool *pool, const struct nml_idset *cpus)
{
    NML_FOR_EACH_ID (cpu, cpus) {
        if (pool->slots[pool->slot_of_cpu[cpu]].interrupted) {
            return true;
        }
    }
    return false;
}

/* Then to another L3 group of its node, if it all fits there and nothing else is in the way. */
static void move(const struct dealer *dealer, int instance, struct nml_idset *cpus)
{
    const struct nml_cpu_pool *pool = dealer->pool;
    const struct nml_slot *first = &pool->slots[pool->slot_of_cpu[nml_idset_first(cpus)]];
    const struct nml_pool_node *node = &pool->nodes[first->node];
    const int count = nml_idset_count(cpus);
    bool stays = pool->groups[first->group].has_target;

    NML_FOR_EACH_ID (cpu, cpus) {
        const struct nml_slot *slot = &pool->slots[pool->slot_of_cpu[cpu]];

        stays |= slot->group != first->group || slot->node != first->node;
    }
    for (int cell = 0; cell < pool->cell_count; cell++) {
        move_within_cell(dealer, instance, cell, cpus);
    }
    for (int cell = node->first_cell; !stays && cell < node->end_cell; cell++) {
        const struct nml_idset quiet = quiet_cpus(dealer, instance, cell, count);

        if (is_interrupted(pool, cpus) && nml_idset_count(&quiet) == count &&
            pool->groups[pool->cells[cell].group].pressure <= pool->groups[first->group].pressure) {
            *cpus = quiet;
        }
    }
}

int nml_avoid_interrupts(const struct nml_cpu_pool *pool, struct nml_plan *plan)
{
    struct dealer *dealer;

    if (pool->load->busy_adapters.count == 0) {
        return 0;
    }
    dealer = calloc(1, sizeof(*dealer));
    if (!dealer) {
        return -ENOMEM;
    }
    dealer->pool = pool;
    for (int slot = 0; slot < pool->slot_count; slot++) {
        dealer->owners[slot] = NML_UNKNOWN;
    }
    for (size_t i = 0; i < plan->instances.count; i++) {
        NML_FOR_EACH_ID (cpu, &plan->instances.items[i].cpus) {
            dealer->owners[pool->slot_of_cpu[cpu]] = (int)i;
        }
    }
    for (const struct nml_pool_node *node = pool->nodes; node < pool->nodes + pool->node_count;
         node++) {
        for (int cell = node->first_cell; cell < node->end_cell; cell++) {
            deal_cell(dealer, node, cell);
        }
    }
    for (size_t i = 0; i < plan->instances.count; i++) {
        if (is_interrupted(pool, &plan->instances.items[i].cpus)) {
            move(dealer, (int)i, &plan->instances.items[i].cpus);
        }
    }
    free(dealer);
    return 0;
}
