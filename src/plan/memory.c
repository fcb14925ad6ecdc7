#include "plan/memory.h"

#include <math.h>

#include "base/units.h"
#include "model/host/topology.h"

/* Of a node's size, the part that one program can have beside the kernel and the daemons. */
#define USABLE_PERCENT 95
/* Above any distance or latency, so that the number of nodes counts first. */
#define FARTHEST 1e5

/* What each node can still give. */
struct budget {
    int64_t bytes[NML_MAX_NODES];
    /* The nodes that may be added. Those without CPUs are slower, or belong to a GPU. */
    struct nml_idset nodes;
    int64_t total_bytes;
    bool by_room;
};

bool nml_judges_by_room(const struct nml_cpu_pool *pool, const struct nml_plan_request *request)
{
    const struct nml_node *node =
        nml_node_by_id(pool->machine, nml_idset_first(&pool->usable_memory));

    return request->live && node && nml_node_room_bytes(node) >= 0;
}

static void open_budget(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                        bool by_room, struct budget *budget)
{
    const struct nml_idset with_cpus = nml_nodes_with_cpus(pool->machine);
    const struct nml_idset ordinary = nml_idset_and(&pool->usable_memory, &with_cpus);

    *budget = (struct budget){.nodes = request->memory_nodes, .by_room = by_room};
    if (budget->nodes.unknown) {
        budget->nodes = nml_idset_is_empty(&ordinary) ? pool->usable_memory : ordinary;
    }
    NML_FOR_EACH (node, pool->machine->nodes) {
        if (nml_idset_has(&budget->nodes, node->id) && node->id < NML_MAX_NODES) {
            const int64_t bytes =
                by_room ? nml_node_room_bytes(node) : node->memory_bytes / 100 * USABLE_PERCENT;

            budget->bytes[node->id] = NML_MAX(bytes, 0);
            budget->total_bytes += budget->bytes[node->id];
        }
    }
}

/* Returns how much is still missing. */
static int64_t spend(struct budget *budget, const struct nml_idset *nodes, int64_t bytes)
{
    NML_FOR_EACH_ID (node, nodes) {
        const int64_t taken = node < NML_MAX_NODES ? NML_MIN(bytes, budget->bytes[node]) : 0;

        budget->bytes[node % NML_MAX_NODES] -= taken;
        bytes -= taken;
    }
    return bytes;
}

/* Adds the nearest nodes, the emptiest among equals, until the bytes fit. Returns what does not. */
static int64_t widen(const struct nml_cpu_pool *pool, const struct nml_node *from,
                     struct budget *budget, struct nml_idset *nodes, int64_t bytes)
{
    while (bytes > 0) {
        double least = INFINITY;
        int best = NML_UNKNOWN;

        NML_FOR_EACH_ID (node, &budget->nodes) {
            const double distance = nml_cpu_pool_distance(pool, from, node);

            if (node < NML_MAX_NODES && budget->bytes[node] > 0 &&
                (distance < least ||
                 (distance == least && budget->bytes[node] > budget->bytes[best]))) {
                least = distance;
                best = node;
            }
        }
        if (best < 0) {
            break;
        }
        nml_idset_add(nodes, best);
        bytes = spend(budget, nodes, bytes);
    }
    return bytes;
}

void nml_weigh_memory(struct nml_cpu_pool *pool, const struct nml_plan_request *request)
{
    const bool by_room = request->prefers_room && nml_judges_by_room(pool, request);

    for (struct nml_pool_node *each = pool->nodes; each < pool->nodes + pool->node_count; each++) {
        struct nml_idset nodes = nml_idset_of(each->node->id);
        struct budget budget;
        double farthest = 0;

        open_budget(pool, request, by_room, &budget);
        widen(pool, each->node, &budget, &nodes, spend(&budget, &nodes, request->memory_bytes));
        nml_idset_remove(&nodes, each->node->id);
        NML_FOR_EACH_ID (node, &nodes) {
            farthest = fmax(farthest, nml_cpu_pool_distance(pool, each->node, node));
        }
        each->memory_cost = nml_idset_count(&nodes) + farthest / FARTHEST;
    }
}

static const struct nml_node *node_of(const struct nml_cpu_pool *pool, int cpu)
{
    return pool->nodes[pool->slots[pool->slot_of_cpu[cpu]].node].node;
}

/* The nodes of the CPUs; for one without memory, the nearest that has some. */
static struct nml_idset home_of(const struct nml_cpu_pool *pool, const struct nml_idset *cpus)
{
    struct nml_idset home = {0};

    NML_FOR_EACH_ID (cpu, cpus) {
        const struct nml_node *node = node_of(pool, cpu);
        int nearest = node->id;
        double least = INFINITY;

        if (!nml_idset_has(&pool->usable_memory, node->id)) {
            NML_FOR_EACH_ID (candidate, &pool->usable_memory) {
                if (nml_cpu_pool_distance(pool, node, candidate) < least) {
                    least = nml_cpu_pool_distance(pool, node, candidate);
                    nearest = candidate;
                }
            }
        }
        nml_idset_add(&home, nearest);
    }
    return home;
}

static int refuse(const struct nml_plan_request *request, const struct budget *budget,
                  size_t instances, struct nml_error *error)
{
    const struct nml_phrase size = nml_size_phrase(request->memory_bytes);
    const int count = nml_idset_count(&budget->nodes);

    if (budget->total_bytes == 0 && !budget->by_room) {
        return NML_FAIL(error, -EINVAL,
                        "--memory-size: the input does not say how much memory each node has; add "
                        "the output of numactl -H");
    }
    return NML_FAIL(error, -ENOSPC, "%s cannot be placed: %s %s room for %s (%s); ask for less%s",
                    instances > 1 ? nml_phrase_of("%zu instances of %s", instances, size.text).text
                                  : nml_phrase_of("%s of memory", size.text).text,
                    nml_idset_named("node", &budget->nodes).text, NML_PLURAL("has", "have", count),
                    nml_size_phrase(budget->total_bytes).text,
                    budget->by_room
                        ? "free memory and cache, less a margin, without reserved huge pages"
                        : nml_phrase_of("%d %% of the size", USABLE_PERCENT).text,
                    request->memory_nodes.unknown ? "" : ", or add nodes to --memory-nodes");
}

/* Instances with the same nodes are widened together, after all have had their own nodes. */
static bool fit_together(const struct nml_cpu_pool *pool, int64_t each_bytes, struct budget *budget,
                         struct nml_instance *instances, size_t count)
{
    int64_t missing_bytes[NML_MAX_CPUS] = {0};

    for (size_t i = 0; i < count; i++) {
        size_t first = 0;

        while (!nml_idset_equals(&instances[first].memory_nodes, &instances[i].memory_nodes)) {
            first++;
        }
        missing_bytes[first] += spend(budget, &instances[i].memory_nodes, each_bytes);
    }
    for (size_t i = 0; i < count; i++) {
        const struct nml_idset home = instances[i].memory_nodes;
        struct nml_idset nodes = home;

        if (widen(pool, node_of(pool, nml_idset_first(&instances[i].cpus)), budget, &nodes,
                  missing_bytes[i]) > 0) {
            return false;
        }
        for (size_t j = i; missing_bytes[i] > 0 && j < count; j++) {
            if (nml_idset_equals(&instances[j].memory_nodes, &home)) {
                instances[j].memory_nodes = nodes;
            }
        }
    }
    return true;
}

/*
 * Of numbered instances, some may be running, and so are already missing from the free memory.
 * All together must then fit the nodes' sizes, and each alone what is free.
 */
static int fit(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
               struct nml_plan *plan, struct nml_error *error)
{
    const size_t count = plan->instances.count;
    const bool by_room = nml_judges_by_room(pool, request);
    struct budget budget;

    open_budget(pool, request, by_room && (request->prefers_room || count == 1), &budget);
    if (request->memory_bytes > budget.total_bytes / (int64_t)NML_MAX(count, 1) ||
        !fit_together(pool, request->memory_bytes, &budget, plan->instances.items, count)) {
        return refuse(request, &budget, count, error);
    }
    for (size_t i = 0; by_room && i < count; i++) {
        open_budget(pool, request, true, &budget);
        if (!fit_together(pool, request->memory_bytes, &budget, &plan->instances.items[i], 1)) {
            return refuse(request, &budget, 1, error);
        }
    }
    return 0;
}

static enum nml_policy policy_for(const struct nml_plan_request *request,
                                  const struct nml_idset *nodes, const struct nml_idset *home)
{
    const bool several = nml_idset_count(nodes) > 1;

    if (!several || (request->memory_policy && request->memory_policy != NML_POLICY_PREFERRED)) {
        return request->memory_policy ? request->memory_policy : NML_POLICY_PREFERRED;
    }
    /* Older kernels can prefer only one node. Use the local one, or interleave over those named. */
    return !request->memory_nodes.unknown || !nml_idset_equals(nodes, home) ||
                   (!request->memory_policy && request->goal == NML_GOAL_BANDWIDTH)
               ? NML_POLICY_INTERLEAVE
               : NML_POLICY_LOCAL;
}

int nml_choose_memory(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                      struct nml_plan *plan, struct nml_error *error)
{
    int rc;

    NML_FOR_EACH (instance, plan->instances) {
        instance->memory_nodes =
            request->memory_nodes.unknown ? home_of(pool, &instance->cpus) : request->memory_nodes;
    }
    rc = request->memory_bytes > 0 ? fit(pool, request, plan, error) : 0;
    NML_FOR_EACH (instance, plan->instances) {
        const struct nml_idset home = home_of(pool, &instance->cpus);

        instance->memory_policy = policy_for(request, &instance->memory_nodes, &home);
    }
    return rc;
}
