#include "plan/cpu_pool.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/trust.h"
#include "model/host/topology.h"

#define WEAK_LATENCY_RATIO 1.1
#define WEAK_MEMORY_SHARE 0.75
/* Groups are numbered by claimed L3, then by measured cluster, then by node for CPUs in neither. */
#define GROUP_IDS (2 * NML_MAX_CPUS + NML_MAX_NODES)

/* What is known of each CPU. */
struct atlas {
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

static int check_members(const char *option, const char *noun, const struct nml_idset *asked,
                         const struct nml_idset *available, struct nml_error *error)
{
    const struct nml_idset missing = nml_idset_minus(asked, available);

    return nml_idset_is_empty(&missing)
               ? 0
               : NML_FAIL(error, -EINVAL, "--%s: %s cannot be used here; these can: %s", option,
                          nml_idset_named(noun, &missing).text, nml_idset_phrase(available).text);
}

static int find_usable(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                       struct nml_stock *stock, struct nml_error *error)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset *isolated = &snapshot->settings.isolated_cpus;
    const struct nml_idset with_cpus = nml_nodes_with_cpus(machine);
    const struct nml_idset placed = nml_cpus_of_nodes(machine, &with_cpus);
    const struct nml_idset allowed =
        machine->allowed.cpus.unknown ? placed : nml_idset_and(&machine->allowed.cpus, &placed);
    /* Isolated CPUs are there for whoever names them. */
    const struct nml_idset nameable = nml_idset_or(&allowed, isolated);
    const struct nml_idset in_nodes = nml_cpus_of_nodes(machine, &request->nodes);
    struct nml_idset *usable = &stock->usable_cpus;
    int rc;

    if (nml_idset_is_empty(&placed)) {
        return NML_FAIL(
            error, -EINVAL,
            "the input does not say which CPUs each node has; add the output of lscpu -e");
    }
    stock->usable_memory = nml_nodes_with_memory(machine);
    if (!machine->allowed.memory_nodes.unknown) {
        stock->usable_memory = nml_idset_and(&stock->usable_memory, &machine->allowed.memory_nodes);
    }
    /* A process that may use only isolated CPUs was put there on purpose. */
    *usable =
        nml_idset_includes(isolated, &allowed) ? allowed : nml_idset_minus(&allowed, isolated);
    *usable = request->cpus.unknown ? *usable : nml_idset_and(&request->cpus, &placed);
    *usable = request->nodes.unknown ? *usable : nml_idset_and(usable, &in_nodes);
    *usable = nml_idset_minus(usable, &request->avoid);
    rc = check_members("cpus", "CPU", &request->cpus, &nameable, error);
    rc = rc < 0 ? rc : check_members("nodes", "node", &request->nodes, &with_cpus, error);
    rc = rc < 0 ? rc
                : check_members("memory-nodes", "node", &request->memory_nodes,
                                &stock->usable_memory, error);
    if (rc == 0 && (nml_idset_is_empty(usable) || nml_idset_is_empty(&stock->usable_memory))) {
        return NML_FAIL(error, -ENOSPC,
                        "the request leaves no CPU or no memory; usable are CPUs %s and nodes %s",
                        nml_idset_phrase(&allowed).text,
                        nml_idset_phrase(&stock->usable_memory).text);
    }
    return rc;
}

/* A sample of pairs says nothing of the other cores, so only a claimed group that it covers is
 * replaced. */
static bool apply_clusters(const struct nml_snapshot *snapshot, struct atlas *atlas)
{
    const struct nml_measurement *c2c = nml_latest_measurement(snapshot, NML_C2C);
    int *clusters = atlas->core_clusters;
    bool uncovered[GROUP_IDS] = {false};
    bool applied = false;

    for (size_t i = 0; c2c && i < c2c->points.count; i++) {
        c2c = c2c->points.items[i].unsteady == NML_YES ? NULL : c2c;
    }
    for (size_t i = 0; c2c && i < c2c->clusters.count; i++) {
        NML_FOR_EACH_ID (cpu, &c2c->clusters.items[i].cpus) {
            clusters[atlas->places[cpu].core] = (int)i + 1;
        }
    }
    NML_FOR_EACH_ID (cpu, &snapshot->machine.cpus) {
        uncovered[atlas->groups[cpu]] |= clusters[atlas->places[cpu].core] == 0;
    }
    NML_FOR_EACH_ID (cpu, &snapshot->machine.cpus) {
        if (!uncovered[atlas->groups[cpu]]) {
            atlas->groups[cpu] = NML_MAX_CPUS + clusters[atlas->places[cpu].core] - 1;
            applied = true;
        }
    }
    return applied;
}

static void chart(const struct nml_snapshot *snapshot, struct atlas *atlas, struct nml_stock *stock)
{
    const struct nml_machine *machine = &snapshot->machine;

    NML_FOR_EACH (hold, snapshot->load.holds) {
        NML_FOR_EACH_ID (cpu, &hold->cpus) {
            atlas->pressures[cpu] = NML_MIN(
                atlas->pressures[cpu] + NML_MIN(hold->processes, NML_MAX_CPUS), NML_MAX_CPUS);
        }
    }
    for (int cpu = 0; cpu < NML_MAX_CPUS; cpu++) {
        struct nml_place *place = &atlas->places[cpu];

        /* A core goes by its first CPU, and a CPU in none is its own. */
        place->core =
            place->core >= 0 ? nml_idset_first(&machine->cores.items[place->core].cpus) : cpu;
        atlas->groups[cpu] =
            place->l3_group >= 0 ? place->l3_group : 2 * NML_MAX_CPUS + NML_MAX(place->node, 0);
        atlas->pressures[cpu] += nml_idset_has(&snapshot->load.occupied_cpus, cpu);
        atlas->core_pressures[place->core] += atlas->pressures[cpu];
        atlas->foreign_cpus[place->core] += !nml_idset_has(&stock->usable_cpus, cpu);
    }
    stock->groups_measured = apply_clusters(snapshot, atlas);
    stock->groups_unknown = machine->l3_groups.count == 0 && !stock->groups_measured;
}

static void weigh_groups(const struct nml_target *target, struct atlas *atlas,
                         struct nml_stock *stock)
{
    const struct nml_idset nodes = nml_node_ids(stock->machine);
    const struct nml_idset cpus = nml_cpus_of_nodes(stock->machine, &nodes);

    stock->has_target_cpus = !nml_idset_is_empty(&target->cpus);
    NML_FOR_EACH_ID (cpu, &cpus) {
        if (atlas->group_cpus[atlas->groups[cpu]]++ == 0) {
            stock->groups[atlas->groups[cpu]].first_cpu = cpu;
        }
    }
    NML_FOR_EACH_ID (cpu, &cpus) {
        struct nml_group_stock *group = &stock->groups[atlas->groups[cpu]];

        group->pressure += (double)atlas->pressures[cpu] / atlas->group_cpus[atlas->groups[cpu]];
        group->has_target |= nml_idset_has(&target->cpus, cpu);
        stock->any_held |= atlas->pressures[cpu] > 0;
        group->slow = true;
    }
}

static int compare_slots(const void *left, const void *right)
{
    const struct nml_slot *a = left;
    const struct nml_slot *b = right;
    /* CPU 0 takes most of the interrupts. */
    const int differences[] = {
        a->node - b->node,
        a->group - b->group,
        a->spread_first ? a->sibling - b->sibling : 0,
        a->pressure - b->pressure,
        a->slow - b->slow,
        a->partial - b->partial,
        (a->core == 0) - (b->core == 0),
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

static void list_slots(const struct nml_plan_request *request, struct atlas *atlas,
                       struct nml_stock *stock)
{
    struct nml_idset slow = {0};

    NML_FOR_EACH (core, stock->machine->cores) {
        slow = core->kind == NML_CORE_EFFICIENCY ? nml_idset_or(&slow, &core->cpus) : slow;
    }
    NML_FOR_EACH_ID (cpu, &stock->usable_cpus) {
        const int core = atlas->places[cpu].core;
        const int sibling = atlas->core_slots[core]++;

        stock->groups[atlas->groups[cpu]].slow &= nml_idset_has(&slow, cpu);
        if (sibling == 0 || request->smt) {
            /* One program is faster on cores of its own; several should not share one. */
            stock->slots[stock->slot_count++] =
                (struct nml_slot){.cpu = cpu,
                                  .node = atlas->places[cpu].node,
                                  .group = atlas->groups[cpu],
                                  .core = core,
                                  .sibling = sibling,
                                  .pressure = atlas->core_pressures[core],
                                  .slow = nml_idset_has(&slow, cpu),
                                  .partial = atlas->foreign_cpus[core] > 0,
                                  .spread_first = request->instances == 1};
        }
    }
    qsort(stock->slots, (size_t)stock->slot_count, sizeof(*stock->slots), compare_slots);
}

static void list_cells(const struct atlas *atlas, struct nml_stock *stock)
{
    for (int i = 0; i < stock->slot_count; i++) {
        struct nml_slot *slot = &stock->slots[i];
        const bool new_node = i == 0 || slot->node != atlas->places[slot[-1].cpu].node;

        if (new_node) {
            stock->nodes[stock->node_count++] =
                (struct nml_node_stock){.node = &stock->machine->nodes.items[slot->node],
                                        .socket = NML_MAX(atlas->places[slot->cpu].package, 0),
                                        .first_cell = stock->cell_count};
        }
        if (new_node || slot->group != slot[-1].group) {
            stock->cells[stock->cell_count++] = (struct nml_cell_stock){slot->group, i, i};
        }
        /* From here on it counts only the nodes that have slots. */
        slot->node = stock->node_count - 1;
        stock->slot_of_cpu[slot->cpu] = i;
        stock->cells[stock->cell_count - 1].end++;
        stock->nodes[stock->node_count - 1].end_cell = stock->cell_count;
        stock->nodes[stock->node_count - 1].free++;
    }
}

/* Nanoseconds and firmware's figures cannot be mixed. */
static const struct nml_measurement *find_whole_matrix(const struct nml_snapshot *snapshot,
                                                       const struct nml_stock *stock)
{
    const struct nml_measurement *latency = nml_trusted_matrix(snapshot, NML_LATENCY_MATRIX);

    for (int i = 0; latency && i < stock->node_count; i++) {
        NML_FOR_EACH_ID (memory, &stock->usable_memory) {
            if (!nml_point_is_sound(
                    nml_measurement_cell(latency, stock->nodes[i].node->id, memory))) {
                return NULL;
            }
        }
    }
    return latency;
}

double nml_stock_distance(const struct nml_stock *stock, const struct nml_node *from, int to)
{
    const struct nml_point *point =
        stock->latency ? nml_measurement_cell(stock->latency, from->id, to) : NULL;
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

static void weigh_nodes(const struct nml_target *target, struct nml_stock *stock)
{
    const struct nml_idset target_cpus = nml_cpus_of_nodes(stock->machine, &target->nodes);
    const struct nml_idset socket_cpus = nml_cpus_of_sockets(stock->machine, &target_cpus);
    double fastest = INFINITY;
    int64_t largest_bytes = 0;

    for (struct nml_node_stock *each = stock->nodes; each < stock->nodes + stock->node_count;
         each++) {
        each->has_memory = nml_idset_has(&stock->usable_memory, each->node->id);
        each->in_target_socket = nml_idset_meets(&each->node->cpus, &socket_cpus);
        each->target_distance = nml_idset_is_empty(&target->nodes) ? 0 : (double)INFINITY;
        NML_FOR_EACH_ID (node, &target->nodes) {
            each->target_distance =
                fmin(each->target_distance,
                     node == each->node->id ? 0 : nml_stock_distance(stock, each->node, node));
        }
        if (each->has_memory) {
            fastest = fmin(fastest, nml_stock_distance(stock, each->node, each->node->id));
            largest_bytes = NML_MAX(largest_bytes, each->node->memory_bytes);
        }
    }
    for (struct nml_node_stock *each = stock->nodes; each < stock->nodes + stock->node_count;
         each++) {
        each->weak =
            (double)each->node->memory_bytes < WEAK_MEMORY_SHARE * (double)largest_bytes ||
            nml_stock_distance(stock, each->node, each->node->id) > WEAK_LATENCY_RATIO * fastest;
    }
}

int nml_stock_take(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                   const struct nml_target *target, struct nml_stock *stock,
                   struct nml_error *error)
{
    struct atlas *atlas;
    int rc;

    *stock = (struct nml_stock){.machine = &snapshot->machine,
                                .isolated_cpus = &snapshot->settings.isolated_cpus};
    rc = find_usable(snapshot, request, stock, error);
    if (rc < 0) {
        return rc;
    }
    atlas = calloc(1, sizeof(*atlas));
    stock->slots = calloc(NML_MAX_CPUS, sizeof(*stock->slots));
    stock->cells = calloc(NML_MAX_CPUS, sizeof(*stock->cells));
    stock->groups = calloc(GROUP_IDS, sizeof(*stock->groups));
    stock->nodes = calloc(NML_MAX_NODES, sizeof(*stock->nodes));
    stock->socket_instances = calloc(NML_MAX_CPUS, sizeof(*stock->socket_instances));
    stock->slot_of_cpu = calloc(NML_MAX_CPUS, sizeof(*stock->slot_of_cpu));
    if (!atlas || !stock->slot_of_cpu || !stock->slots || !stock->cells || !stock->groups ||
        !stock->nodes || !stock->socket_instances ||
        !(atlas->places = nml_places_new(stock->machine))) {
        free(atlas);
        return -ENOMEM;
    }
    chart(snapshot, atlas, stock);
    weigh_groups(target, atlas, stock);
    list_slots(request, atlas, stock);
    list_cells(atlas, stock);
    stock->latency = find_whole_matrix(snapshot, stock);
    weigh_nodes(target, stock);
    free(atlas->places);
    free(atlas);
    return 0;
}

void nml_stock_release(struct nml_stock *stock)
{
    free(stock->slots);
    free(stock->cells);
    free(stock->groups);
    free(stock->nodes);
    free(stock->socket_instances);
    free(stock->slot_of_cpu);
}

int nml_stock_draw(struct nml_stock *stock, int node, int cell, int count, struct nml_idset *cpus)
{
    struct nml_cell_stock *from = &stock->cells[cell];
    const int drawn = NML_MIN(count, from->end - from->next);

    for (int i = 0; i < drawn; i++) {
        nml_idset_add(cpus, stock->slots[from->next++].cpu);
    }
    stock->nodes[node].free -= drawn;
    return drawn;
}
