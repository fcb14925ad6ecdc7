#include "measure/runner/scope.h"

#include <stdlib.h>

#include "model/host/topology.h"

static struct nml_idset narrowed(const struct nml_idset *set, const struct nml_idset *bound)
{
    return bound->unknown ? *set : nml_idset_and(set, bound);
}

static int check_cpus(const struct nml_machine *machine, const struct nml_idset *wanted,
                      const struct nml_idset *usable, struct nml_error *error)
{
    const struct nml_idset present = nml_idset_or(&machine->cpus, &machine->offline_cpus);
    const struct {
        const struct nml_idset *within;
        const char *reason;
    } tests[] = {
        {&present, "not in this machine"},
        {&machine->cpus, "offline"},
        {usable, "outside this process's affinity or cpuset"},
    };

    for (size_t i = 0; i < NML_COUNT(tests); i++) {
        const struct nml_idset outside = nml_idset_minus(wanted, tests[i].within);

        if (!nml_idset_is_empty(&outside)) {
            return NML_FAIL(error, -EINVAL, "cannot use %s: %s; choose from CPUs %s",
                            nml_idset_named("CPU", &outside).text, tests[i].reason,
                            nml_idset_phrase(usable).text);
        }
    }
    return 0;
}

static int check_nodes(const struct nml_machine *machine, const struct nml_request *request,
                       struct nml_error *error)
{
    const struct nml_idset all = nml_node_ids(machine);
    const struct nml_idset wanted = nml_idset_or(&request->cpu_nodes, &request->memory_nodes);
    const struct nml_idset outside = nml_idset_minus(&wanted, &all);

    if (!nml_idset_is_empty(&outside)) {
        return NML_FAIL(error, -EINVAL, "cannot use %s: this machine has only %s",
                        nml_idset_named("node", &outside).text, nml_idset_named("node", &all).text);
    }
    return 0;
}

int nml_scope_resolve(const struct nml_machine *machine, const struct nml_request *request,
                      struct nml_scope *scope, struct nml_error *error)
{
    const struct nml_idset all_nodes = nml_node_ids(machine);
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    const struct nml_idset usable_memory = narrowed(&with_memory, &machine->allowed.memory_nodes);
    const struct nml_idset usable_cpus = narrowed(&machine->cpus, &machine->allowed.cpus);
    const struct nml_idset wanted_cpus = narrowed(&usable_cpus, &request->cpus);
    const struct nml_idset wanted_nodes = narrowed(&all_nodes, &request->cpu_nodes);
    const struct nml_idset on_wanted_nodes = nml_cpus_of_nodes(machine, &wanted_nodes);
    struct nml_scope found = {
        .cpus = nml_idset_and(&wanted_cpus, &on_wanted_nodes),
        .memory_nodes = narrowed(&usable_memory, &request->memory_nodes),
    };
    const struct nml_idset reached = nml_nodes_of_cpus(machine, &found.cpus);

    if (check_cpus(machine, &request->cpus, &usable_cpus, error) < 0 ||
        check_nodes(machine, request, error) < 0) {
        return -EINVAL;
    }
    if (nml_idset_is_empty(&found.cpus)) {
        const struct nml_idset usable_nodes = nml_nodes_of_cpus(machine, &wanted_cpus);

        return NML_FAIL(
            error, -EINVAL, "there is no usable CPU on %s; the usable CPUs (%s) are on %s",
            nml_idset_named("node", &wanted_nodes).text, nml_idset_phrase(&wanted_cpus).text,
            nml_idset_named("node", &usable_nodes).text);
    }
    if (nml_idset_is_empty(&found.memory_nodes)) {
        return NML_FAIL(
            error, -EINVAL,
            "the chosen nodes have no usable memory; use --memory-nodes to choose from %s",
            nml_idset_named("node", &usable_memory).text);
    }
    found.cpu_nodes = nml_idset_and(&reached, &wanted_nodes);
    *scope = found;
    return 0;
}

struct nml_home nml_scope_home(const struct nml_machine *machine, const struct nml_scope *scope)
{
    const struct nml_idset both = nml_idset_and(&scope->cpu_nodes, &scope->memory_nodes);
    const int node = nml_idset_first(nml_idset_is_empty(&both) ? &scope->cpu_nodes : &both);

    return (struct nml_home){node, nml_nearest_node(machine, node, &scope->memory_nodes),
                             nml_cpus_on_node(machine, &scope->cpus, node)};
}

struct nml_idset nml_cpus_on_node(const struct nml_machine *machine, const struct nml_idset *cpus,
                                  int node)
{
    const struct nml_node *found = nml_node_by_id(machine, node);

    return found ? nml_idset_and(cpus, &found->cpus) : (struct nml_idset){0};
}

struct nml_idset nml_neighbours_of(const struct nml_machine *machine, const struct nml_idset *cpus,
                                   int cpu)
{
    const struct nml_idset self = nml_idset_of(cpu);
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, &self);
    const struct nml_l3_group *group = nml_l3_group_of_cpu(machine, cpu);
    struct nml_idset neighbours = nml_cpus_on_node(machine, cpus, nml_idset_first(&nodes));

    neighbours = group ? nml_idset_and(&neighbours, &group->cpus) : neighbours;
    nml_idset_add(&neighbours, cpu);
    return neighbours;
}

int nml_check_threads(const struct nml_idset *usable, int node, int threads,
                      struct nml_error *error)
{
    const int most = nml_idset_count(usable);

    if (threads <= most || threads == NML_EVERY_CPU) {
        return 0;
    }
    return NML_FAIL(error, -EINVAL,
                    NML_PLURAL("cannot run %d threads on node %d, which has only %d usable CPU "
                               "(%s); give --threads %d",
                               "cannot run %d threads on node %d, which has only %d usable CPUs "
                               "(%s); give --threads %d or fewer",
                               most),
                    threads, node, most, nml_idset_phrase(usable).text, most);
}

/* CPUs are sorted by these members, in this order. Lower is better. */
struct rank {
    int sibling;
    int drawback;
    int turn;
    int cpu;
    const struct nml_l3_group *group;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;

    if (a->sibling != b->sibling) {
        return a->sibling - b->sibling;
    }
    if (a->drawback != b->drawback) {
        return a->drawback - b->drawback;
    }
    return a->turn != b->turn ? a->turn - b->turn : a->cpu - b->cpu;
}

static struct rank rank_cpu(const struct nml_machine *machine, const struct nml_idset *candidates,
                            const struct nml_idset *occupied, int cpu)
{
    const struct nml_core *core = nml_core_of_cpu(machine, cpu);
    const struct nml_idset threads = core ? core->cpus : nml_idset_of(cpu);
    struct rank rank = {.cpu = cpu, .group = nml_l3_group_of_cpu(machine, cpu)};

    NML_FOR_EACH_ID (sibling, &threads) {
        rank.sibling += sibling < cpu && nml_idset_has(candidates, sibling);
    }
    /* CPU 0 takes more than its share of interrupts and housekeeping. */
    rank.drawback = 4 * (core && core->kind == NML_CORE_EFFICIENCY) +
                    2 * nml_idset_meets(&threads, occupied) + nml_idset_has(&threads, 0);
    return rank;
}

int nml_pick_cpus(const struct nml_machine *machine, const struct nml_idset *candidates,
                  const struct nml_idset *occupied, int count, struct nml_idset *picked)
{
    struct rank *ranks = calloc((size_t)nml_idset_count(candidates) + 1, sizeof(*ranks));
    size_t total = 0;

    if (!ranks) {
        return -ENOMEM;
    }
    NML_FOR_EACH_ID (cpu, candidates) {
        struct rank rank = rank_cpu(machine, candidates, occupied, cpu);

        for (size_t i = 0; i < total; i++) {
            rank.turn += ranks[i].group == rank.group && ranks[i].sibling == rank.sibling &&
                         ranks[i].drawback == rank.drawback;
        }
        ranks[total++] = rank;
    }
    qsort(ranks, total, sizeof(*ranks), compare_ranks);
    *picked = (struct nml_idset){0};
    for (size_t i = 0; i < total && (count < 0 ? ranks[i].sibling == 0 : i < (size_t)count); i++) {
        nml_idset_add(picked, ranks[i].cpu);
    }
    free(ranks);
    return 0;
}
