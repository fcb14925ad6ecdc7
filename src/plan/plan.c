#include "plan/plan.h"

#include "model/host/topology.h"
#include "plan/memory.h"
#include "plan/per/per.h"
#include "plan/reason.h"
#include "plan/search.h"

static const char *const goals[] = {
    [NML_GOAL_SHARE] = "share",
    [NML_GOAL_BANDWIDTH] = "bandwidth",
};
const struct nml_names nml_goal_names = NML_NAMES(goals);

static const char *const pers[] = {
    [NML_PER_GPU] = "gpu",   [NML_PER_RDMA] = "rdma", [NML_PER_NETWORK] = "network",
    [NML_PER_NODE] = "node", [NML_PER_L3] = "l3",
};
const struct nml_names nml_per_names = NML_NAMES(pers);

static const struct nml_request_names flags = {
    .smt = "--smt",
    .near = "--near",
    .cpus = "--cpus",
    .nodes = "--nodes",
    .memory_nodes = "--memory-nodes",
};

/* Where to look, in turn, until there is room. */
static const struct tier {
    bool target_node;
    bool target_socket;
    bool memory;
} tiers[] = {
    {true, true, true},   {false, true, true},   {false, true, false},
    {false, false, true}, {false, false, false},
};

/* One L3 group elsewhere in the socket is better than two on the device's own node. */
#define FIRST_TIER_FOR_THREADS 1

struct planner {
    struct nml_plan_request request;
    struct nml_target target;
    struct nml_cpu_pool *pool;
};

struct nml_plan_request nml_plan_request_default(void)
{
    return (struct nml_plan_request){
        .threads = NML_UNKNOWN,
        .instances = 1,
        .goal = NML_GOAL_SHARE,
        .home_node = NML_UNKNOWN,
        .cpus.unknown = true,
        .nodes.unknown = true,
        .memory_nodes.unknown = true,
        .names = &flags,
    };
}

/* Finds the first tier from `first` on with enough slots, or the last. Returns its free slots. */
static int find_region(const struct planner *planner, size_t first, int slots,
                       struct nml_region *region)
{
    const struct nml_cpu_pool *pool = planner->pool;
    int free = 0;

    region->count = 0;
    region->prefers_one_node = planner->request.instances > 1;
    for (const struct tier *tier = tiers + first; free < slots && tier < tiers + NML_COUNT(tiers);
         tier++) {
        free = region->count = 0;
        for (int i = 0; i < pool->node_count; i++) {
            const struct nml_pool_node *node = &pool->nodes[i];

            if (node->free > 0 && (node->has_memory || !tier->memory) &&
                (node->in_target_socket || !tier->target_socket) &&
                (!tier->target_node || nml_idset_has(&planner->target.nodes, node->node->id))) {
                region->nodes[region->count++] = i;
                free += node->free;
            }
        }
    }
    return free;
}

static bool names_cpus_or_nodes(const struct nml_plan_request *request)
{
    return !request->cpus.unknown || !request->nodes.unknown;
}

/* If no node of the region has room, the nearest in the device's socket that has replaces them. */
static void move_to_room(const struct nml_cpu_pool *pool, struct nml_region *region)
{
    const struct nml_pool_node *best = NULL;

    for (int i = 0; i < region->count; i++) {
        if (!pool->nodes[region->nodes[i]].lacks_room) {
            return;
        }
    }
    for (const struct nml_pool_node *node = pool->nodes; node < pool->nodes + pool->node_count;
         node++) {
        if (node->free > 0 && node->has_memory && node->in_target_socket && !node->lacks_room &&
            (!best || node->target_distance < best->target_distance)) {
            best = node;
        }
    }
    if (best) {
        region->nodes[0] = (int)(best - pool->nodes);
        region->count = 1;
    }
}

static bool names_no_place(const struct nml_plan_request *request)
{
    return request->near.count == 0 && !names_cpus_or_nodes(request) &&
           request->goal == NML_GOAL_SHARE;
}

/* Without a number of threads: all that was named, or is near, or has memory; else one L3 group. */
static int take_whole(struct planner *planner, struct nml_idset *cpus)
{
    const struct nml_plan_request *request = &planner->request;
    struct nml_cpu_pool *pool = planner->pool;
    const bool near = !nml_idset_is_empty(&planner->target.nodes);
    const bool one_group = request->one_group || pool->has_target_cpus || names_no_place(request);
    struct nml_region region;
    int first = NML_UNKNOWN;

    find_region(planner, names_cpus_or_nodes(request) && !near ? NML_COUNT(tiers) - 1 : 0, 1,
                &region);
    if (near && !pool->has_target_cpus) {
        move_to_room(pool, &region);
    }
    if (one_group) {
        if (nml_gather(pool, &region, 1, request->home_node, cpus) < 0) {
            return -ENOMEM;
        }
        first = pool->slot_of_cpu[nml_idset_first(cpus)];
    }
    for (const int *node = region.nodes; node < region.nodes + region.count; node++) {
        for (int cell = pool->nodes[*node].first_cell; cell < pool->nodes[*node].end_cell; cell++) {
            if (!one_group || (*node == pool->slots[first].node &&
                               pool->cells[cell].group == pool->slots[first].group)) {
                nml_cpu_pool_draw(pool, *node, cell, NML_MAX_CPUS, cpus);
            }
        }
    }
    return 0;
}

/* An even share for each instance, or a little less if each then fits in one L3 group. */
static int divide(const struct planner *planner)
{
    const struct nml_cpu_pool *pool = planner->pool;
    const int instances = planner->request.instances;
    struct nml_region region;
    const int even = find_region(planner,
                                 names_cpus_or_nodes(&planner->request) ? NML_COUNT(tiers) - 1
                                                                        : FIRST_TIER_FOR_THREADS,
                                 instances, &region) /
                     instances;

    for (int threads = even; planner->request.goal == NML_GOAL_SHARE && 2 * threads > even;
         threads--) {
        int unsplit = 0;

        for (const int *node = region.nodes; node < region.nodes + region.count; node++) {
            for (int cell = pool->nodes[*node].first_cell; cell < pool->nodes[*node].end_cell;
                 cell++) {
                unsplit += (pool->cells[cell].end - pool->cells[cell].next) / threads;
            }
        }
        if (unsplit >= instances) {
            return threads;
        }
    }
    return NML_MAX(even, 1);
}

static int fail_for_lack_of_cores(const struct planner *planner, struct nml_error *error)
{
    const struct nml_plan_request *request = &planner->request;
    const struct nml_cpu_pool *pool = planner->pool;
    const int cpus = nml_idset_count(&pool->usable_cpus);
    const struct nml_phrase threads =
        nml_phrase_of(NML_PLURAL("%d thread", "%d threads", request->threads), request->threads);
    const struct nml_phrase wanted =
        request->instances > 1
            ? nml_phrase_of("%d instances of %s", request->instances, threads.text)
            : threads;
    const struct nml_phrase usable =
        nml_phrase_of(request->smt ? NML_PLURAL("%d CPU", "%d CPUs", pool->slot_count)
                                   : NML_PLURAL("%d core", "%d cores", pool->slot_count),
                      pool->slot_count);

    nml_error_set(error, "%s cannot be placed: only %s can be used (%s)", wanted.text, usable.text,
                  nml_phrase_of(NML_PLURAL("CPU %s", "CPUs %s", cpus),
                                nml_idset_phrase(&pool->usable_cpus).text)
                      .text);
    if (cpus > pool->slot_count) {
        nml_error_set(error, "%s; with %s there is room for %d threads", error->message,
                      request->names->smt, cpus);
    }
    return -ENOSPC;
}

static int take(struct planner *planner, struct nml_idset *cpus)
{
    const struct nml_plan_request *request = &planner->request;
    struct nml_region region;

    *cpus = (struct nml_idset){0};
    if (request->threads < 0) {
        return take_whole(planner, cpus);
    }
    find_region(planner, FIRST_TIER_FOR_THREADS, request->threads, &region);
    if (request->goal == NML_GOAL_SHARE) {
        return nml_gather(planner->pool, &region, request->threads, request->home_node, cpus);
    }
    nml_spread(planner->pool, &region, request->threads,
               request->instances >= planner->pool->node_count, cpus);
    return 0;
}

static int draw_instances(struct planner *planner, struct nml_plan *plan, struct nml_error *error)
{
    struct nml_plan_request *request = &planner->request;
    int rc = 0;

    if (request->threads < 0 && request->instances > 1) {
        request->threads = divide(planner);
    }
    if (request->at_most) {
        request->threads = NML_MIN(request->threads, planner->pool->slot_count);
    }
    if ((int64_t)request->threads * request->instances > planner->pool->slot_count) {
        return fail_for_lack_of_cores(planner, error);
    }
    for (int i = 0; rc == 0 && i < request->instances; i++) {
        struct nml_instance *instance = nml_record_add(&nml_instance_schema, &plan->instances);

        rc = instance ? take(planner, &instance->cpus) : -ENOMEM;
    }
    return rc < 0 || request->threads < 0 ? rc : nml_avoid_interrupts(planner->pool, plan);
}

/* A size alone asks for whole nodes: those that the memory has taken. */
static void follow_memory(struct nml_cpu_pool *pool, struct nml_instance *instance)
{
    for (int cell = 0; cell < pool->cell_count; cell++) {
        const int node = pool->slots[pool->cells[cell].first].node;

        if (nml_idset_has(&instance->memory_nodes, pool->nodes[node].node->id)) {
            nml_cpu_pool_draw(pool, node, cell, NML_MAX_CPUS, &instance->cpus);
        }
    }
}

static int fill(struct planner *planner, struct nml_plan *plan, struct nml_error *error)
{
    const struct nml_plan_request *request = &planner->request;
    const bool is_one_heap = request->memory_bytes > 0 && request->memory_nodes.unknown &&
                             request->instances == 1 && !request->per;
    int rc;

    if (is_one_heap) {
        nml_weigh_memory(planner->pool, request);
    }
    rc = request->per ? nml_draw_per(planner->pool, request, plan, error)
                      : draw_instances(planner, plan, error);
    rc = rc < 0 ? rc : nml_choose_memory(planner->pool, request, plan, error);
    NML_FOR_EACH (instance, plan->instances) {
        if (rc == 0 && is_one_heap && request->threads < 0 && names_no_place(request)) {
            follow_memory(planner->pool, instance);
        }
        rc = rc < 0 ? rc : nml_give_reason(planner->pool, request, instance);
    }
    return rc;
}

int nml_make_plan(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                  struct nml_plan *plan, struct nml_error *error)
{
    const struct nml_machine *machine = &snapshot->machine;
    struct nml_cpu_pool pool = {0};
    struct planner planner = {.request = *request, .pool = &pool};
    int rc = request->near.count > 0
                 ? nml_find_request_target(machine, request, &planner.target, error)
                 : 0;

    /* A whole node or L3 group includes the SMT siblings. */
    planner.request.smt |= request->threads < 0 && request->instances == 1;
    if (rc == 0 && !planner.request.smt && !nml_knows_cores(machine)) {
        rc = NML_FAIL(error, -EINVAL,
                      "the input does not say which CPUs share a core; add the output of lscpu -e, "
                      "or allow threads to share a core with %s",
                      request->names->smt);
    }
    rc = rc < 0 ? rc : nml_cpu_pool_take(snapshot, &planner.request, &planner.target, &pool, error);
    rc = rc < 0 ? rc : fill(&planner, plan, error);
    nml_cpu_pool_release(&pool);
    return rc;
}
