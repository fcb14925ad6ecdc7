#include "plan/cpu_pool.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/trust.h"
#include "model/host/topology.h"

#define WEAK_LATENCY_RATIO 1.1
#define WEAK_MEMORY_SHARE 0.75
/* Groups are numbered by reported L3, then by measured cluster, then by node for CPUs in neither.
 */
#define GROUP_IDS (2 * NML_MAX_CPUS + NML_MAX_NODES)

/* What is known of each CPU. */
struct cpu_index {
    struct nml_place *places;
    int groups[NML_MAX_CPUS];
    int pressures[NML_MAX_CPUS];
    /* These four are by core. */
    int core_pressures[NML_MAX_CPUS];
    int foreign_cpus[NML_MAX_CPUS];
    int core_slots[NML_MAX_CPUS];
    /* Counted from 1. */
    int core_clusters[NML_MAX_CPUS];
    int group_cpus[GROUP_IDS];
};

static int check_members(const char *name, const char *noun, const struct nml_idset *asked,
                         const struct nml_idset *available, struct nml_error *error)
{
    const struct nml_idset missing = nml_idset_minus(asked, available);

    return nml_idset_is_empty(&missing)
               ? 0
               : NML_FAIL(error, -EINVAL, "%s: %s cannot be used here; choose from %s", name,
                          nml_idset_named(noun, &missing).text, nml_idset_phrase(available).text);
}

static int find_usable(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                       struct nml_cpu_pool *pool, struct nml_error *error)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset *isolated = &snapshot->settings.isolated_cpus;
    const struct nml_idset with_cpus = nml_nodes_with_cpus(machine);
    const struct nml_idset placed = nml_cpus_of_nodes(machine, &with_cpus);
    const struct nml_idset allowed =
        machine->allowed.cpus.unknown ? placed : nml_idset_and(&machine->allowed.cpus, &placed);
    /* Isolated CPUs may be used if the request names them. */
    const struct nml_idset nameable = nml_idset_or(&allowed, isolated);
    const struct nml_idset in_nodes = nml_cpus_of_nodes(machine, &request->nodes);
    struct nml_idset *usable = &pool->usable_cpus;
    int rc;

    if (nml_idset_is_empty(&placed)) {
        return NML_FAIL(
            error, -EINVAL,
            "the input does not say which CPUs each node has; add the output of lscpu -e");
    }
    pool->usable_memory = nml_nodes_with_memory(machine);
    if (!machine->allowed.memory_nodes.unknown) {
        pool->usable_memory = nml_idset_and(&pool->usable_memory, &machine->allowed.memory_nodes);
    }
    /* A process that may use only isolated CPUs was put there on purpose. */
    *usable =
        nml_idset_includes(isolated, &allowed) ? allowed : nml_idset_minus(&allowed, isolated);
    *usable = request->cpus.unknown ? *usable : nml_idset_and(&request->cpus, &placed);
    *usable = request->nodes.unknown ? *usable : nml_idset_and(usable, &in_nodes);
    *usable = nml_idset_minus(usable, &request->avoid);
    rc = check_members(request->names->cpus, "CPU", &request->cpus, &nameable, error);
    rc = rc < 0 ? rc
                : check_members(request->names->nodes, "node", &request->nodes, &with_cpus, error);
    rc = rc < 0 ? rc
                : check_members(request->names->memory_nodes, "node", &request->memory_nodes,
                                &pool->usable_memory, error);
    if (rc == 0 && nml_idset_is_empty(usable)) {
        return NML_FAIL(error, -ENOSPC, "the request excludes every usable CPU; choose from %s",
                        nml_idset_phrase(&allowed).text);
    }
    if (rc == 0 && nml_idset_is_empty(&pool->usable_memory)) {
        return NML_FAIL(error, -ENOSPC, "none of the allowed nodes has memory; check the cpuset");
    }
    return rc;
}

/* Measured clusters replace an L3 group only if every core of the group was measured. */
static bool apply_clusters(const struct nml_snapshot *snapshot, struct cpu_index *cpu_index)
{
    const struct nml_measurement *c2c = nml_latest_measurement(snapshot, NML_C2C);
    int *clusters = cpu_index->core_clusters;
    bool uncovered[GROUP_IDS] = {false};
    bool applied = false;

    for (size_t i = 0; c2c && i < c2c->points.count; i++) {
        c2c = c2c->points.items[i].unsteady == NML_YES ? NULL : c2c;
    }
    for (size_t i = 0; c2c && i < c2c->clusters.count; i++) {
        NML_FOR_EACH_ID (cpu, &c2c->clusters.items[i].cpus) {
            clusters[cpu_index->places[cpu].core] = (int)i + 1;
        }
    }
    NML_FOR_EACH_ID (cpu, &snapshot->machine.cpus) {
        uncovered[cpu_index->groups[cpu]] |= clusters[cpu_index->places[cpu].core] == 0;
    }
    NML_FOR_EACH_ID (cpu, &snapshot->machine.cpus) {
        if (!uncovered[cpu_index->groups[cpu]]) {
            cpu_index->groups[cpu] = NML_MAX_CPUS + clusters[cpu_index->places[cpu].core] - 1;
            applied = true;
        }
    }
    return applied;
}

static void count_pressures(const struct nml_load *load, struct cpu_index *cpu_index)
{
    NML_FOR_EACH_ID (cpu, &load->occupied_cpus) {
        cpu_index->pressures[cpu] = 1;
    }
    NML_FOR_EACH (pinned, load->pinned_cpus) {
        NML_FOR_EACH_ID (cpu, &pinned->cpus) {
            cpu_index->pressures[cpu] = NML_MIN(
                cpu_index->pressures[cpu] + NML_MIN(pinned->processes, NML_MAX_CPUS), NML_MAX_CPUS);
        }
    }
}

static void index_cpus(const struct nml_snapshot *snapshot, struct cpu_index *cpu_index,
                       struct nml_cpu_pool *pool)
{
    const struct nml_machine *machine = &snapshot->machine;

    for (int cpu = 0; cpu < NML_MAX_CPUS; cpu++) {
        struct nml_place *place = &cpu_index->places[cpu];

        /* A core's id is its first CPU. A CPU in no known core counts as a core. */
        place->core =
            place->core >= 0 ? nml_idset_first(&machine->cores.items[place->core].cpus) : cpu;
        cpu_index->groups[cpu] =
            place->l3_group >= 0 ? place->l3_group : 2 * NML_MAX_CPUS + NML_MAX(place->node, 0);
        cpu_index->core_pressures[place->core] += cpu_index->pressures[cpu];
        cpu_index->foreign_cpus[place->core] += !nml_idset_has(&pool->usable_cpus, cpu);
    }
    pool->groups_measured = apply_clusters(snapshot, cpu_index);
    pool->groups_unknown = machine->l3_groups.count == 0 && !pool->groups_measured;
}

/* For "0-15,32-47": the second half is the first's siblings, or else pairing them does no harm. */
static void guess_siblings(const struct nml_machine *machine, struct cpu_index *cpu_index)
{
    NML_FOR_EACH (node, machine->nodes) {
        const int count = nml_idset_count(&node->cpus);
        int first = nml_idset_first(&node->cpus);
        const bool has_gap = nml_idset_next(&node->cpus, first + count - 1) >= 0;
        int seen = 0;

        NML_FOR_EACH_ID (cpu, &node->cpus) {
            if (has_gap && count % 2 == 0 && seen++ >= count / 2) {
                cpu_index->places[cpu].core = first;
                first = nml_idset_next(&node->cpus, first);
            }
        }
    }
}

static void weigh_groups(const struct nml_target *target, struct cpu_index *cpu_index,
                         struct nml_cpu_pool *pool)
{
    const struct nml_idset nodes = nml_node_ids(pool->machine);
    const struct nml_idset cpus = nml_cpus_of_nodes(pool->machine, &nodes);

    pool->has_target_cpus = !nml_idset_is_empty(&target->cpus);
    NML_FOR_EACH_ID (cpu, &cpus) {
        if (cpu_index->group_cpus[cpu_index->groups[cpu]]++ == 0) {
            pool->groups[cpu_index->groups[cpu]].first_cpu = cpu;
        }
    }
    NML_FOR_EACH_ID (cpu, &cpus) {
        struct nml_pool_group *group = &pool->groups[cpu_index->groups[cpu]];

        group->pressure +=
            (double)cpu_index->pressures[cpu] / cpu_index->group_cpus[cpu_index->groups[cpu]];
        group->has_target |= nml_idset_has(&target->cpus, cpu);
        pool->any_pressure |= cpu_index->pressures[cpu] > 0;
        group->slow = true;
    }
}

static int compare_slots(const void *left, const void *right)
{
    const struct nml_slot *a = left;
    const struct nml_slot *b = right;
    const int differences[] = {
        a->node - b->node,
        a->group - b->group,
        a->spread_first ? a->sibling - b->sibling : 0,
        a->pressure - b->pressure,
        a->slow - b->slow,
        a->partial - b->partial,
        a->last_resort - b->last_resort,
        a->core - b->core,
        a->cpu - b->cpu,
    };

    for (size_t i = 0; i < NML_COUNT(differences); i++) {
        if (differences[i] != 0) {
            return differences[i];
        }
    }
    return 0;
}

static void list_slots(const struct nml_plan_request *request, struct cpu_index *cpu_index,
                       struct nml_cpu_pool *pool)
{
    const bool shares_out = request->per && request->threads < 0;
    /* One instance is faster on separate cores; several instances should not share a core. */
    const bool spread_first = request->instances == 1 && !request->per && !request->whole_cores;
    struct nml_idset interrupted = {0};
    struct nml_idset slow = {0};

    NML_FOR_EACH (adapter, pool->load->busy_adapters) {
        NML_FOR_EACH_ID (cpu, &adapter->cpus) {
            nml_idset_add(&interrupted, cpu_index->places[cpu].core);
        }
    }
    NML_FOR_EACH (core, pool->machine->cores) {
        slow = core->kind == NML_CORE_EFFICIENCY ? nml_idset_or(&slow, &core->cpus) : slow;
    }
    NML_FOR_EACH_ID (cpu, &pool->usable_cpus) {
        const int core = cpu_index->places[cpu].core;
        const int sibling = cpu_index->core_slots[core]++;

        pool->groups[cpu_index->groups[cpu]].slow &= nml_idset_has(&slow, cpu);
        if (sibling == 0 || request->smt) {
            pool->slots[pool->slot_count++] =
                (struct nml_slot){.cpu = cpu,
                                  .node = cpu_index->places[cpu].node,
                                  .group = cpu_index->groups[cpu],
                                  .core = core,
                                  .sibling = sibling,
                                  .pressure = cpu_index->core_pressures[core],
                                  .slow = nml_idset_has(&slow, cpu),
                                  .partial = cpu_index->foreign_cpus[core] > 0,
                                  .interrupted = nml_idset_has(&interrupted, core),
                                  .spread_first = spread_first,
                                  /* CPU 0 does most of the kernel's housekeeping. */
                                  .last_resort = core == 0 && !shares_out};
        }
    }
    qsort(pool->slots, (size_t)pool->slot_count, sizeof(*pool->slots), compare_slots);
}

static void list_cells(const struct cpu_index *cpu_index, struct nml_cpu_pool *pool)
{
    for (int i = 0; i < pool->slot_count; i++) {
        struct nml_slot *slot = &pool->slots[i];
        const bool new_node = i == 0 || slot->node != cpu_index->places[slot[-1].cpu].node;

        if (new_node) {
            pool->nodes[pool->node_count++] =
                (struct nml_pool_node){.node = &pool->machine->nodes.items[slot->node],
                                       .socket = NML_MAX(cpu_index->places[slot->cpu].package, 0),
                                       .first_cell = pool->cell_count};
        }
        if (new_node || slot->group != slot[-1].group) {
            pool->cells[pool->cell_count++] = (struct nml_pool_cell){slot->group, i, i, i};
        }
        /* From here on it counts only the nodes that have slots. */
        slot->node = pool->node_count - 1;
        pool->slot_of_cpu[slot->cpu] = i;
        pool->cells[pool->cell_count - 1].end++;
        pool->nodes[pool->node_count - 1].end_cell = pool->cell_count;
        pool->nodes[pool->node_count - 1].free++;
    }
}

/* Nanoseconds cannot be mixed with the firmware's distances, so every cell is needed. */
static const struct nml_measurement *find_complete_matrix(const struct nml_snapshot *snapshot,
                                                          const struct nml_cpu_pool *pool)
{
    const struct nml_measurement *latency = nml_trusted_matrix(snapshot, NML_LATENCY_MATRIX);

    for (int i = 0; latency && i < pool->node_count; i++) {
        NML_FOR_EACH_ID (memory, &pool->usable_memory) {
            if (!nml_point_is_reliable(
                    nml_measurement_cell(latency, pool->nodes[i].node->id, memory))) {
                return NULL;
            }
        }
    }
    return latency;
}

double nml_cpu_pool_distance(const struct nml_cpu_pool *pool, const struct nml_node *from, int to)
{
    const struct nml_point *point =
        pool->latency ? nml_measurement_cell(pool->latency, from->id, to) : NULL;
    /* Nodes are nearly always numbered without gaps, which spares a search. */
    const bool in_place =
        (size_t)to < from->distances.count && from->distances.items[to].node == to;
    const int64_t claimed =
        in_place ? from->distances.items[to].value : nml_node_distance(from, to);

    if (point) {
        return point->value;
    }
    return claimed >= 0 ? (double)claimed : (double)(from->id != to) * UINT8_MAX;
}

static void weigh_nodes(const struct nml_target *target, struct nml_cpu_pool *pool)
{
    const struct nml_idset target_cpus = nml_cpus_of_nodes(pool->machine, &target->nodes);
    const struct nml_idset socket_cpus = nml_cpus_of_sockets(pool->machine, &target_cpus);
    double fastest = INFINITY;
    int64_t largest_bytes = 0;

    for (struct nml_pool_node *each = pool->nodes; each < pool->nodes + pool->node_count; each++) {
        each->has_memory = nml_idset_has(&pool->usable_memory, each->node->id);
        each->in_target_socket = nml_idset_meets(&each->node->cpus, &socket_cpus);
        each->target_distance = nml_idset_is_empty(&target->nodes) ? 0 : (double)INFINITY;
        NML_FOR_EACH_ID (node, &target->nodes) {
            each->target_distance =
                fmin(each->target_distance,
                     node == each->node->id ? 0 : nml_cpu_pool_distance(pool, each->node, node));
        }
        if (each->has_memory) {
            fastest = fmin(fastest, nml_cpu_pool_distance(pool, each->node, each->node->id));
            largest_bytes = NML_MAX(largest_bytes, each->node->memory_bytes);
        }
    }
    for (struct nml_pool_node *each = pool->nodes; each < pool->nodes + pool->node_count; each++) {
        each->weak =
            (double)each->node->memory_bytes < WEAK_MEMORY_SHARE * (double)largest_bytes ||
            nml_cpu_pool_distance(pool, each->node, each->node->id) > WEAK_LATENCY_RATIO * fastest;
    }
}

static void weigh_room(struct nml_cpu_pool *pool)
{
    for (struct nml_pool_node *each = pool->nodes; each < pool->nodes + pool->node_count; each++) {
        each->lacks_room = nml_node_lacks_room(each->node);
        each->full = nml_node_is_full(each->node);
        pool->any_lacks_room |= each->lacks_room;
    }
}

int nml_cpu_pool_take(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                      const struct nml_target *target, struct nml_cpu_pool *pool,
                      struct nml_error *error)
{
    struct cpu_index *cpu_index;
    int rc;

    *pool = (struct nml_cpu_pool){.machine = &snapshot->machine,
                                  .isolated_cpus = &snapshot->settings.isolated_cpus,
                                  .load = &snapshot->load};
    rc = find_usable(snapshot, request, pool, error);
    if (rc < 0) {
        return rc;
    }
    cpu_index = calloc(1, sizeof(*cpu_index));
    pool->slots = calloc(NML_MAX_CPUS, sizeof(*pool->slots));
    pool->cells = calloc(NML_MAX_CPUS, sizeof(*pool->cells));
    pool->groups = calloc(GROUP_IDS, sizeof(*pool->groups));
    pool->nodes = calloc(NML_MAX_NODES, sizeof(*pool->nodes));
    pool->socket_instances = calloc(NML_MAX_CPUS, sizeof(*pool->socket_instances));
    pool->slot_of_cpu = calloc(NML_MAX_CPUS, sizeof(*pool->slot_of_cpu));
    if (!cpu_index || !pool->slot_of_cpu || !pool->slots || !pool->cells || !pool->groups ||
        !pool->nodes || !pool->socket_instances ||
        !(cpu_index->places = nml_places_new(pool->machine))) {
        free(cpu_index);
        return -ENOMEM;
    }
    /* Ranks that start one after another must agree, and each would see those before it. */
    if (!request->per) {
        count_pressures(&snapshot->load, cpu_index);
    }
    index_cpus(snapshot, cpu_index, pool);
    if (request->per && request->threads < 0 && !nml_knows_cores(pool->machine)) {
        guess_siblings(pool->machine, cpu_index);
    }
    weigh_groups(target, cpu_index, pool);
    list_slots(request, cpu_index, pool);
    list_cells(cpu_index, pool);
    pool->latency = find_complete_matrix(snapshot, pool);
    weigh_nodes(target, pool);
    if (request->prefers_room && request->instances == 1 && !request->per &&
        request->memory_nodes.unknown) {
        weigh_room(pool);
    }
    free(cpu_index->places);
    free(cpu_index);
    return 0;
}

void nml_cpu_pool_release(struct nml_cpu_pool *pool)
{
    free(pool->slots);
    free(pool->cells);
    free(pool->groups);
    free(pool->nodes);
    free(pool->socket_instances);
    free(pool->slot_of_cpu);
}

int nml_cpu_pool_draw(struct nml_cpu_pool *pool, int node, int cell, int count,
                      struct nml_idset *cpus)
{
    struct nml_pool_cell *from = &pool->cells[cell];
    const int drawn = NML_MIN(count, from->end - from->next);

    for (int i = 0; i < drawn; i++) {
        nml_idset_add(cpus, pool->slots[from->next++].cpu);
    }
    pool->nodes[node].free -= drawn;
    return drawn;
}
