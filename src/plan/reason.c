#include "plan/reason.h"

#include "base/units.h"
#include "model/host/topology.h"
#include "plan/memory.h"
#include "plan/per/per.h"

struct extent {
    struct nml_idset nodes;
    struct nml_idset memoryless;
    struct nml_idset core_ids;
    int cpus;
    int cores;
    int groups;
    int sockets;
    bool shared;
    bool slow;
};

static struct extent survey(const struct nml_cpu_pool *pool, const struct nml_idset *cpus)
{
    struct extent extent = {.cpus = nml_idset_count(cpus)};
    struct nml_idset sockets = {0};
    struct nml_idset groups = {0};

    NML_FOR_EACH_ID (cpu, cpus) {
        const struct nml_slot *slot = &pool->slots[pool->slot_of_cpu[cpu]];
        const struct nml_pool_node *node = &pool->nodes[slot->node];

        nml_idset_add(&extent.core_ids, slot->core);
        nml_idset_add(&groups, pool->groups[slot->group].first_cpu);
        nml_idset_add(&sockets, node->socket);
        nml_idset_add(&extent.nodes, node->node->id);
        extent.shared |= pool->groups[slot->group].pressure > 0;
        extent.slow |= slot->slow;
    }
    extent.memoryless = nml_idset_minus(&extent.nodes, &pool->usable_memory);
    extent.cores = nml_idset_count(&extent.core_ids);
    extent.groups = nml_idset_count(&groups);
    extent.sockets = nml_idset_count(&sockets);
    return extent;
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

static void describe_target(const struct nml_machine *machine, const char *name,
                            const struct nml_idset *cpus, struct nml_text *reason)
{
    const struct nml_idset own = nml_nodes_of_cpus(machine, cpus);
    struct nml_target target;
    struct nml_error ignored;
    const int rc = nml_find_target(machine, name, &target, &ignored);
    const struct nml_phrase nodes = nml_idset_told("node", &target.nodes);
    const struct nml_idset its_cpus = nml_cpus_of_nodes(machine, &target.nodes);
    const struct nml_idset socket = nml_cpus_of_sockets(machine, &its_cpus);
    struct nml_text text = {0};
    const char *label;

    nml_text_puts(&text, name);
    if (target.via) {
        nml_text_printf(&text, " (%s)", target.via);
    }
    label = nml_text_string(&text);
    if (nml_idset_is_empty(&target.nodes)) {
        add_clause(reason, TR("the node of %s is unknown, but the machine has only one"), label);
    } else if (nml_idset_includes(&target.nodes, &own)) {
        add_clause(reason, TR("%s is on %s too"), label, nml_idset_told("node", &own).text);
    } else if (nml_idset_includes(&socket, cpus)) {
        add_clause(reason, TR("%s is on %s, in the same socket"), label, nodes.text);
    } else {
        add_clause(reason, TR("%s is on %s, but that socket has too few usable cores"), label,
                   nodes.text);
    }
    reason->failed |= nml_text_release(&text) < 0 || rc == -ENOMEM;
}

static void describe_adapter(const struct nml_machine *machine, const struct nml_instance *instance,
                             struct nml_text *reason)
{
    static const char *const clauses[] = {
        [NML_ON_OTHER_SOCKET] = TR_LATER("its adapter %s is not in its socket"),
        [NML_ON_SAME_SOCKET] = TR_LATER("its adapter %s is in the same socket"),
        [NML_ON_SAME_NODE] = TR_LATER("its adapter %s is on the same node"),
        [NML_ON_SAME_SWITCH] = TR_LATER("its adapter %s is on the same PCIe switch"),
    };
    const struct nml_device *adapter = nml_device_by_name(machine, instance->adapter);
    const enum nml_nearness nearness =
        nml_nearness_of(machine, nml_device_by_name(machine, instance->device), adapter);

    add_clause(
        reason, "%s",
        nml_phrase_fill(nearness == NML_ON_OTHER_SOCKET && nml_idset_is_empty(&adapter->nodes)
                            ? TR("the node of its adapter %s is unknown")
                            : TR(clauses[nearness]),
                        adapter->name)
            .text);
}

/* Only interrupts on the instance's own nodes are worth a word. */
static void describe_interrupts(const struct nml_cpu_pool *pool, const struct extent *extent,
                                struct nml_text *reason)
{
    const struct nml_idset around = nml_cpus_of_nodes(pool->machine, &extent->nodes);

    NML_FOR_EACH (adapter, pool->load->busy_adapters) {
        const struct nml_idset nearby = nml_idset_and(&adapter->cpus, &around);
        struct nml_idset inside = {0};

        NML_FOR_EACH_ID (cpu, &nearby) {
            const struct nml_core *core = nml_core_of_cpu(pool->machine, cpu);

            if (nml_idset_has(&extent->core_ids, core ? nml_idset_first(&core->cpus) : cpu)) {
                nml_idset_add(&inside, cpu);
            }
        }
        if (!nml_idset_is_empty(&inside)) {
            add_clause(reason, TR("it shares cores with the interrupts of %s, on %s"),
                       adapter->name, nml_idset_told("CPU", &inside).text);
        } else if (!nml_idset_is_empty(&nearby)) {
            add_clause(reason, TR("it keeps off the interrupts of %s, on %s"), adapter->name,
                       nml_idset_told("CPU", &nearby).text);
        }
    }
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
    if (request->near.count > 0 &&
        nml_find_request_target(machine, request, &target, &ignored) == 0 &&
        !nml_idset_meets(&target.nodes, &instance->memory_nodes)) {
        full = without_room(machine, &target.nodes);
    }
    return nml_idset_is_empty(&full)
               ? (struct nml_phrase){{0}}
               : nml_phrase_of("%s is on %s, whose memory has no room; using %s instead",
                               nml_string_shell_word(request->near.names[0]).text,
                               nml_idset_named("node", &full).text,
                               nml_idset_named("node", &instance->memory_nodes).text);
}

struct nml_phrase nml_distance_warning(const struct nml_machine *machine,
                                       const struct nml_instance *instance)
{
    const struct nml_device *device =
        instance->device ? nml_device_by_name(machine, instance->device) : NULL;
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, &instance->cpus);

    return !device || nml_idset_is_empty(&device->nodes) || nml_idset_meets(&device->nodes, &nodes)
               ? (struct nml_phrase){{0}}
               : nml_phrase_of(
                     "%s is on %s, which has too few cores that may be used; using %s instead",
                     instance->gpu ? instance->gpu : device->name,
                     nml_idset_named("node", &device->nodes).text,
                     nml_idset_named("node", &nodes).text);
}

struct nml_phrase nml_guess_warning(const struct nml_machine *machine,
                                    const struct nml_plan_request *request)
{
    const enum nml_device_kind kind = nml_kind_of_per(request->per);
    struct nml_phrase names = {{0}};

    NML_FOR_EACH (device, machine->devices) {
        if (kind != NML_DEVICE_GPU && nml_is_in_service(machine, device, kind) &&
            !nml_has_known_node(machine, device)) {
            nml_phrase_append(&names, ", ", device->name);
        }
    }
    if (names.text[0]) {
        return nml_phrase_of("these get no instance, since their node is unknown: %s", names.text);
    }
    return nml_phrase_of("%s", kind && request->threads < 0 && !nml_knows_cores(machine)
                                   ? "the input does not say which CPUs share a core, so that is a "
                                     "guess; add the output of lscpu -e"
                                   : "");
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

int nml_give_reason(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                    struct nml_instance *instance)
{
    const struct extent extent = survey(pool, &instance->cpus);
    struct nml_text reason = {0};
    int rc;

    describe_cpus(pool, &extent, &reason);
    for (int i = 0; i < request->near.count; i++) {
        describe_target(pool->machine, request->near.names[i], &instance->cpus, &reason);
    }
    if (instance->device) {
        describe_target(pool->machine, instance->gpu ? instance->gpu : instance->device,
                        &instance->cpus, &reason);
    }
    if (instance->adapter) {
        describe_adapter(pool->machine, instance, &reason);
    }
    if (request->goal == NML_GOAL_BANDWIDTH) {
        add_clause(&reason, TR("the threads are spread out for bandwidth"));
    } else if (request->threads > 0 && request->instances == 1 && !request->per &&
               extent.groups > 1) {
        add_clause(&reason, pool->groups_unknown ? TR("the threads do not fit in fewer nodes")
                                                 : TR("the threads do not fit in fewer groups"));
    }
    if (pool->any_pressure) {
        describe_neighbours(pool, &extent, &reason);
    }
    describe_interrupts(pool, &extent, &reason);
    describe_room(pool, instance, &reason);
    if (request->memory_bytes > 0) {
        add_clause(&reason,
                   nml_judges_by_room(pool, request) ? TR("%s fits in the free memory of %s")
                                                     : TR("%s fits in the memory of %s, by size"),
                   nml_size_phrase(request->memory_bytes).text,
                   nml_idset_told("node", &instance->memory_nodes).text);
    }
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
