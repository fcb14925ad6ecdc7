#include "plan/chains.h"

#include <stdlib.h>

#include "model/host/topology.h"

struct search {
    struct nml_place *places;
    /* The usable CPUs, the most suitable first. */
    int order[NML_MAX_CPUS];
    int count;
};

/* The widest boundary between two CPUs. Nodes come before L3s, which may span several. */
static enum nml_arrangement distance_of(const struct search *search, int cpu_a, int cpu_b)
{
    const struct nml_place *a = &search->places[cpu_a];
    const struct nml_place *b = &search->places[cpu_b];

    if (a->package != b->package) {
        return NML_ACROSS_SOCKETS;
    }
    if (a->node != b->node) {
        return NML_ACROSS_NODES;
    }
    if (a->core >= 0 && a->core == b->core) {
        return NML_ON_SIBLINGS;
    }
    if (a->l3_group < 0 || b->l3_group < 0) {
        return NML_ON_NODE;
    }
    return a->l3_group == b->l3_group ? NML_IN_ONE_L3 : NML_ACROSS_L3;
}

/* To how many of the chain's CPUs it has the wanted distance; 0 if it cannot come next. */
static int merit_of(const struct search *search, const struct nml_stages *chain, int cpu)
{
    int merit = 0;

    for (int i = chain->count - 1; i >= 0; i--) {
        const enum nml_arrangement distance = distance_of(search, chain->cpus[i], cpu);
        const bool fits = distance == chain->arrangement;

        if (chain->cpus[i] == cpu ||
            (!fits && (distance == NML_ON_SIBLINGS || i == chain->count - 1))) {
            return 0;
        }
        merit += fits;
    }
    return merit;
}

static bool extend(const struct search *search, struct nml_stages *chain)
{
    int best = 0;

    for (int i = 0; i < search->count && best < chain->count; i++) {
        const int merit = merit_of(search, chain, search->order[i]);

        chain->cpus[chain->count] = merit > best ? search->order[i] : chain->cpus[chain->count];
        best = NML_MAX(best, merit);
    }
    chain->count += best > 0;
    return best > 0;
}

static bool find_chain(const struct search *search, int stages, struct nml_stages *chain)
{
    for (int i = 0; i < search->count; i++) {
        /* A CPU fails like the previous one in its L3 group, unless SMT siblings are wanted. */
        if (i > 0 && chain->arrangement != NML_ON_SIBLINGS &&
            distance_of(search, search->order[i - 1], search->order[i]) <= NML_IN_ONE_L3) {
            continue;
        }
        chain->cpus[0] = search->order[i];
        for (chain->count = 1; chain->count < stages && extend(search, chain);) {
        }
        if (chain->count == stages) {
            return true;
        }
    }
    return false;
}

/* Busy CPUs come last; before them those without memory, slow ones, and CPU 0 with its interrupts.
 */
static void put_in_order(const struct nml_machine *machine, const struct nml_idset *usable,
                         const struct nml_idset *occupied, struct search *search)
{
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    const struct nml_idset local = nml_cpus_of_nodes(machine, &with_memory);

    for (int rank = 0; rank < 16; rank++) {
        NML_FOR_EACH_ID (cpu, usable) {
            const int core = search->places[cpu].core;
            const bool slow = core >= 0 && machine->cores.items[core].kind == NML_CORE_EFFICIENCY;

            if (rank == 8 * nml_idset_has(occupied, cpu) + 4 * !nml_idset_has(&local, cpu) +
                            2 * slow + (distance_of(search, 0, cpu) == NML_ON_SIBLINGS)) {
                search->order[search->count++] = cpu;
            }
        }
    }
}

int nml_find_chains(const struct nml_machine *machine, const struct nml_idset *usable,
                    const struct nml_idset *occupied, int stages, struct nml_stages *chains)
{
    static const enum nml_arrangement distances[NML_MOST_CHAINS] = {
        NML_ON_SIBLINGS, NML_IN_ONE_L3,    NML_ON_NODE,
        NML_ACROSS_L3,   NML_ACROSS_NODES, NML_ACROSS_SOCKETS,
    };
    struct search search = {.places = nml_places_new(machine)};
    int found = 0;

    if (!search.places) {
        return -ENOMEM;
    }
    put_in_order(machine, usable, occupied, &search);
    for (size_t i = 0; i < NML_COUNT(distances); i++) {
        chains[found] = (struct nml_stages){.arrangement = distances[i]};
        found += find_chain(&search, stages, &chains[found]);
    }
    free(search.places);
    return found;
}
