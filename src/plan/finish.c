#include "plan/finish.h"

#include <math.h>

#include "model/host/topology.h"

struct extent {
    struct nml_idset nodes;
    struct nml_idset memoryless;
    int cpus;
    int cores;
    int groups;
    int sockets;
    bool taken;
    bool slow;
    bool in_target_socket;
};

static struct extent survey(const struct nml_cpu_pool *pool, const struct nml_idset *cpus)
{
    struct extent extent = {.cpus = nml_idset_count(cpus), .in_target_socket = true};
    struct nml_idset cores = {0};
    struct nml_idset sockets = {0};
    struct nml_idset groups = {0};

    NML_FOR_EACH_ID (cpu, cpus) {
        const struct nml_slot *slot = &pool->slots[pool->slot_of_cpu[cpu]];
        const struct nml_pool_node *node = &pool->nodes[slot->node];

        nml_idset_add(&cores, slot->core);
        nml_idset_add(&groups, pool->groups[slot->group].first_cpu);
        nml_idset_add(&sockets, node->socket);
        nml_idset_add(&extent.nodes, node->node->id);
        extent.taken |= pool->groups[slot->group].pressure > 0;
        extent.slow |= slot->slow;
        extent.in_target_socket &= node->in_target_socket;
    }
    extent.memoryless = nml_idset_minus(&extent.nodes, &pool->usable_memory);
    extent.cores = nml_idset_count(&cores);
    extent.groups = nml_idset_count(&groups);
    extent.sockets = nml_idset_count(&sockets);
    return extent;
}

static int nearest_memory(const struct nml_cpu_pool *pool, int from)
{
    const struct nml_node *node = nml_node_by_id(pool->machine, from);
    int nearest = nml_idset_first(&pool->usable_memory);
    double least = INFINITY;

    NML_FOR_EACH_ID (candidate, &pool->usable_memory) {
        if (nml_cpu_pool_distance(pool, node, candidate) < least) {
            least = nml_cpu_pool_distance(pool, node, candidate);
            nearest = candidate;
        }
    }
    return nearest;
}

static void choose_memory(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                          const struct extent *extent, struct nml_instance *instance)
{
    enum nml_policy policy = request->memory_policy;
    bool several;

    instance->memory_nodes = nml_idset_and(&extent->nodes, &pool->usable_memory);
    NML_FOR_EACH_ID (node, &extent->memoryless) {
        nml_idset_add(&instance->memory_nodes, nearest_memory(pool, node));
    }
    instance->memory_nodes =
        request->memory_nodes.unknown ? instance->memory_nodes : request->memory_nodes;
    several = nml_idset_count(&instance->memory_nodes) > 1;
    if (!policy) {
        policy = several && request->goal == NML_GOAL_BANDWIDTH ? NML_POLICY_INTERLEAVE
                                                                : NML_POLICY_PREFERRED;
    }
    /* Every kernel can prefer one node. Of several, each thread's own is best, or else all in turn.
     */
    if (policy == NML_POLICY_PREFERRED && several) {
        policy = request->memory_nodes.unknown ? NML_POLICY_LOCAL : NML_POLICY_INTERLEAVE;
    }
    instance->memory_policy = policy;
}

static void describe_place(const struct nml_cpu_pool *pool, const struct extent *extent,
                           struct nml_text *line)
{
    const char *group = pool->groups_measured ? TR("measured cluster") : TR("L3 group");

    if (extent->cpus > extent->cores) {
        nml_text_printf(line, TR("%d CPUs of "), extent->cpus);
    }
    nml_text_printf(line, TR("%d core%s"), extent->cores, nml_plural(extent->cores));
    if (!pool->groups_unknown) {
        nml_text_printf(line, TR(" in %s %s%s"),
                        extent->groups == 1 ? TR("one") : nml_phrase_of("%d", extent->groups).text,
                        group, nml_plural(extent->groups));
    }
    nml_text_printf(line, TR(" on %s"), nml_idset_told("node", &extent->nodes).text);
    if (extent->sockets > 1) {
        nml_text_printf(line, TR(" (%d sockets)"), extent->sockets);
    }
}

static void describe_nearness(const struct nml_target *target, const struct extent *extent,
                              struct nml_text *line)
{
    const struct nml_phrase nodes = nml_idset_told("node", &target->nodes);

    if (nml_idset_is_empty(&target->nodes)) {
        nml_text_printf(line, TR("; the node of %s is unknown, but there is only one"),
                        target->label.text);
    } else if (nml_idset_includes(&target->nodes, &extent->nodes)) {
        nml_text_printf(line, TR(", next to %s"), target->label.text);
    } else if (extent->in_target_socket) {
        nml_text_printf(line, TR(", in the socket of %s, which is on %s"), target->label.text,
                        nodes.text);
    } else {
        nml_text_printf(line, TR(", though %s is on %s, whose socket has too few usable cores"),
                        target->label.text, nodes.text);
    }
}

int nml_finish_instance(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                        const struct nml_target *target, struct nml_instance *instance)
{
    const struct extent extent = survey(pool, &instance->cpus);
    struct nml_text line = {0};
    int rc;

    choose_memory(pool, request, &extent, instance);
    describe_place(pool, &extent, &line);
    if (request->near) {
        describe_nearness(target, &extent, &line);
    }
    if (request->goal == NML_GOAL_BANDWIDTH) {
        nml_text_puts(&line, TR("; spread for bandwidth"));
    } else if (request->threads > 0 && request->instances == 1 && extent.groups > 1) {
        nml_text_puts(&line, TR("; no fewer groups have room"));
    }
    if (pool->any_held) {
        nml_text_puts(&line, extent.taken ? TR("; shared with other pinned or busy work")
                                          : TR("; clear of pinned or busy work"));
    }
    nml_text_puts(&line, extent.slow ? TR("; some are efficiency cores") : "");
    nml_text_puts(&line, pool->groups_unknown ? TR("; no L3 groups are known") : "");
    nml_text_puts(&line, nml_idset_meets(&instance->cpus, pool->isolated_cpus) && extent.cpus > 1
                             ? TR("; the kernel does not balance threads over isolated CPUs")
                             : "");
    if (!nml_idset_is_empty(&extent.memoryless) && request->memory_nodes.unknown) {
        nml_text_printf(&line, TR("; no usable memory on %s, and the nearest%s is on %s"),
                        nml_idset_told("node", &extent.memoryless).text,
                        pool->latency ? TR(" as measured") : "",
                        nml_idset_told("node", &instance->memory_nodes).text);
    }
    rc = nml_string_set(&instance->reason, nml_text_string(&line));
    return nml_text_release(&line) < 0 ? -ENOMEM : rc;
}
