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
    bool shared;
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
        extent.shared |= pool->groups[slot->group].pressure > 0;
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
    /* Older kernels can prefer only one node. Use the local one, or interleave over those named. */
    if (policy == NML_POLICY_PREFERRED && several) {
        policy = request->memory_nodes.unknown ? NML_POLICY_LOCAL : NML_POLICY_INTERLEAVE;
    }
    instance->memory_policy = policy;
}

/* The reason is a list of clauses, each translated whole. */
static NML_PRINTF(2) void add_clause(struct nml_text *reason, const char *format, ...)
{
    va_list arguments;

    nml_text_puts(reason, reason->length > 0 ? TR("; ") : "");
    va_start(arguments, format);
    nml_text_vprintf(reason, format, arguments);
    va_end(arguments);
}

static void describe_cpus(const struct nml_cpu_pool *pool, const struct extent *extent,
                          struct nml_text *reason)
{
    const struct nml_phrase nodes = nml_idset_told("node", &extent->nodes);
    const struct nml_phrase size =
        extent->cpus > extent->cores
            ? nml_phrase_of(TRN("%d CPUs of %d core", "%d CPUs of %d cores", extent->cores),
                            extent->cpus, extent->cores)
            : nml_phrase_of(TRN("%d core", "%d cores", extent->cores), extent->cores);

    if (pool->groups_unknown) {
        add_clause(reason, TR("%s on %s; the L3 groups are unknown"), size.text, nodes.text);
    } else if (extent->groups == 1) {
        add_clause(reason,
                   pool->groups_measured ? TR("%s in one measured cluster on %s")
                                         : TR("%s in one L3 group on %s"),
                   size.text, nodes.text);
    } else {
        add_clause(reason,
                   pool->groups_measured ? TR("%s in %d measured clusters on %s")
                                         : TR("%s in %d L3 groups on %s"),
                   size.text, extent->groups, nodes.text);
    }
    if (extent->sockets > 1) {
        add_clause(reason, TR("the CPUs span %d sockets"), extent->sockets);
    }
}

static void describe_target(const char *name, const struct nml_target *target,
                            const struct extent *extent, struct nml_text *reason)
{
    const struct nml_phrase nodes = nml_idset_told("node", &target->nodes);
    struct nml_text text = {0};
    const char *label;

    nml_text_puts(&text, name);
    if (target->via) {
        nml_text_printf(&text, " (%s)", target->via);
    }
    label = nml_text_string(&text);
    if (nml_idset_is_empty(&target->nodes)) {
        add_clause(reason, TR("the node of %s is unknown, but the machine has only one"), label);
    } else if (nml_idset_includes(&target->nodes, &extent->nodes)) {
        add_clause(reason, TR("%s is on %s too"), label,
                   nml_idset_told("node", &extent->nodes).text);
    } else if (extent->in_target_socket) {
        add_clause(reason, TR("%s is on %s, in the same socket"), label, nodes.text);
    } else {
        add_clause(reason, TR("%s is on %s, but that socket has too few usable cores"), label,
                   nodes.text);
    }
    reason->failed |= nml_text_release(&text) < 0;
}

static void describe_neighbours(const struct nml_cpu_pool *pool, const struct extent *extent,
                                struct nml_text *reason)
{
    if (extent->shared) {
        add_clause(reason, pool->groups_unknown
                               ? TR("pinned or busy threads already use the same node")
                               : TR("pinned or busy threads already use the same L3 cache"));
    } else {
        add_clause(reason, pool->groups_unknown
                               ? TR("no pinned or busy thread uses the same node")
                               : TR("no pinned or busy thread uses the same L3 cache"));
    }
}

/* These nodes if none of them has room; else the empty set. */
static struct nml_idset without_room(const struct nml_machine *machine,
                                     const struct nml_idset *nodes)
{
    NML_FOR_EACH_ID (id, nodes) {
        const struct nml_node *node = nml_node_by_id(machine, id);

        if (!node || !nml_node_lacks_room(node) || machine->counts.nodes == 1) {
            return (struct nml_idset){0};
        }
    }
    return *nodes;
}

struct nml_phrase nml_room_warning(const struct nml_machine *machine,
                                   const struct nml_plan_request *request,
                                   const struct nml_instance *instance)
{
    struct nml_idset full = without_room(machine, &instance->memory_nodes);
    struct nml_target target;
    struct nml_error ignored;

    if (!nml_idset_is_empty(&full)) {
        return nml_phrase_of(
            "there is no room in the memory of %s, so %s; numalens doctor says more",
            nml_idset_named("node", &full).text,
            instance->memory_policy == NML_POLICY_BIND
                ? "the kernel may kill a program that is bound to it"
                : "the program's pages will come from other nodes");
    }
    if (request->near && nml_find_target(machine, request->near, &target, &ignored) == 0 &&
        !nml_idset_meets(&target.nodes, &instance->memory_nodes)) {
        full = without_room(machine, &target.nodes);
    }
    return nml_idset_is_empty(&full)
               ? (struct nml_phrase){{0}}
               : nml_phrase_of("%s is on %s, whose memory has no room; using %s instead",
                               nml_string_shell_word(request->near).text,
                               nml_idset_named("node", &full).text,
                               nml_idset_named("node", &instance->memory_nodes).text);
}

/* Names the instance's own nodes if they have no room, or else those that it has avoided. */
static void describe_room(const struct nml_cpu_pool *pool, const struct nml_instance *instance,
                          struct nml_text *reason)
{
    struct nml_idset nodes = without_room(pool->machine, &instance->memory_nodes);
    const bool own = !nml_idset_is_empty(&nodes);

    for (int i = 0; !own && i < pool->node_count; i++) {
        if (pool->nodes[i].lacks_room) {
            nml_idset_add(&nodes, pool->nodes[i].node->id);
        }
    }
    if (!nml_idset_is_empty(&nodes)) {
        add_clause(reason, TR("there is no room in the memory of %s"),
                   nml_idset_told("node", &nodes).text);
    }
}

int nml_finish_instance(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                        const struct nml_target *target, struct nml_instance *instance)
{
    const struct extent extent = survey(pool, &instance->cpus);
    struct nml_text reason = {0};
    int rc;

    choose_memory(pool, request, &extent, instance);
    describe_cpus(pool, &extent, &reason);
    if (request->near) {
        describe_target(request->near, target, &extent, &reason);
    }
    if (request->goal == NML_GOAL_BANDWIDTH) {
        add_clause(&reason, TR("the threads are spread out for bandwidth"));
    } else if (request->threads > 0 && request->instances == 1 && extent.groups > 1) {
        add_clause(&reason, pool->groups_unknown ? TR("the threads do not fit in fewer nodes")
                                                 : TR("the threads do not fit in fewer groups"));
    }
    if (pool->any_pressure) {
        describe_neighbours(pool, &extent, &reason);
    }
    describe_room(pool, instance, &reason);
    if (extent.slow) {
        add_clause(&reason, TR("the choice includes efficiency cores"));
    }
    if (nml_idset_meets(&instance->cpus, pool->isolated_cpus) && extent.cpus > 1) {
        add_clause(&reason, TR("the kernel does not balance threads over isolated CPUs"));
    }
    if (!nml_idset_is_empty(&extent.memoryless) && request->memory_nodes.unknown) {
        add_clause(&reason,
                   pool->latency
                       ? TR("there is no usable memory on %s, and the fastest measured is on %s")
                       : TR("there is no usable memory on %s, and the nearest is on %s"),
                   nml_idset_told("node", &extent.memoryless).text,
                   nml_idset_told("node", &instance->memory_nodes).text);
    }
    rc = nml_string_set(&instance->reason, nml_text_string(&reason));
    return nml_text_release(&reason) < 0 ? -ENOMEM : rc;
}
