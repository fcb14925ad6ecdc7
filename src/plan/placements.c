#include "plan/placements.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "model/host/topology.h"
#include "plan/cut.h"

/* Measured loads are a little noisy, which is no reason to cut a group. */
#define SLACK 1.1
#define LEAST_DEMAND 0.01
#define LEAST_SLEEPS_PER_SECOND 50
/* A group that keeps more CPUs busy would lose more on one core than it could gain. */
#define MOST_BUSY_FOR_ONE_CORE 2.5
#define MOST_THREADS_ON_ONE_CORE 12

/* Costs are in CPUs of load for each core. These three are for another socket; less if nearer. */
#define FAR_FROM_PAGES 0.5
#define FAR_FROM_DEVICE 0.25
#define FAR_FROM_OTHER_PIECE 0.5
#define LOCAL_DISTANCE 10
#define SOCKET_DISTANCE 20
#define AWAY_FROM_PINNED 10
#define OVERFULL 2
/* Of equal seats, the one where its threads are. */
#define MOVING 0.01

/* The CPUs of one L3 group within one node; or one core. */
struct seat {
    struct nml_idset cpus;
    const struct nml_node *node;
    double cpus_per_core;
    double load;
};

struct seats {
    struct seat *items;
    size_t count;
    bool unknown;
};

/* Unpinned threads of one group, which are to have the same CPUs. */
struct piece {
    const struct nml_thread_group *group;
    struct nml_ids threads;
    struct nml_idset allowed;
    double demand;
    bool wants_core;
    const struct seat *seat;
};

struct planner {
    const struct nml_snapshot *snapshot;
    const struct nml_sharing *sharing;
    /* What the threads can use between them. */
    struct nml_idset cpus;
    struct seats groups;
    struct seats cores;
    NML_LIST(struct piece) pieces;
    /* For each CPU: the load that no placement will take off it. */
    double fixed[NML_MAX_CPUS];
    /* The same with the pieces that are seated. */
    double loads[NML_MAX_CPUS];
    /* How many times the threads' demand exceeds their CPUs; at least 1. */
    double crowding;
    bool outnumbered;
};

/* fmax turns an unknown figure into 0. */
static double demand_of(const struct nml_sharer *thread)
{
    return fmin(fmax(fmax(thread->busy, 0) + fmax(thread->waiting, 0), LEAST_DEMAND), 1);
}

static int add_seat(struct seats *seats, const struct nml_node *node, const struct nml_idset *unit,
                    const struct nml_idset *usable)
{
    const struct nml_idset in_node = nml_idset_and(unit, &node->cpus);
    const struct nml_idset cpus = nml_idset_and(&in_node, usable);
    struct seat *seat;

    if (nml_idset_is_empty(&cpus)) {
        return 0;
    }
    seat = NML_LIST_ADD(seats);
    if (seat) {
        *seat = (struct seat){.cpus = cpus, .node = node};
    }
    return seat ? 0 : -ENOMEM;
}

/* A node stands in for L3 groups that are not known. */
static int list_groups(const struct nml_machine *machine, const struct nml_idset *usable,
                       struct seats *seats)
{
    int rc = 0;

    NML_FOR_EACH (node, machine->nodes) {
        NML_FOR_EACH (group, machine->l3_groups) {
            rc = rc < 0 ? rc : add_seat(seats, node, &group->cpus, usable);
        }
        rc = rc < 0 || machine->l3_groups.count > 0 ? rc : add_seat(seats, node, usable, usable);
    }
    return rc;
}

static int list_cores(struct planner *planner)
{
    int rc = 0;

    NML_FOR_EACH (group, planner->groups) {
        NML_FOR_EACH (core, planner->snapshot->machine.cores) {
            rc = rc < 0 ? rc : add_seat(&planner->cores, group->node, &core->cpus, &group->cpus);
        }
    }
    return rc;
}

static void spread(double *loads, const struct nml_idset *cpus, double load)
{
    const int count = nml_idset_count(cpus);

    NML_FOR_EACH_ID (cpu, cpus) {
        loads[cpu] += load / count;
    }
}

/* The watched threads roam, so their total tells how much is others' work; CPUs only tell where. */
static void weigh_others(struct planner *planner)
{
    double *fixed = planner->fixed;
    double others = 0;
    double apparent = 0;

    NML_FOR_EACH (cpu, planner->snapshot->load.cpus) {
        if (cpu->cpu < NML_MAX_CPUS) {
            fixed[cpu->cpu] = cpu->busy;
            others += cpu->busy;
        }
    }
    NML_FOR_EACH (thread, planner->sharing->threads) {
        const struct nml_idset last = nml_idset_of(thread->cpu);

        spread(fixed, thread->pinned ? &thread->allowed_cpus : &last, -fmax(thread->busy, 0));
        others -= fmax(thread->busy, 0);
    }
    for (size_t i = 0; i < NML_MAX_CPUS; i++) {
        fixed[i] = fmax(fixed[i], 0);
        apparent += fixed[i];
    }
    for (size_t i = 0; apparent > 0 && i < NML_MAX_CPUS; i++) {
        fixed[i] *= fmax(others, 0) / apparent;
    }
}

static void weigh_threads(struct planner *planner)
{
    const struct nml_snapshot *snapshot = planner->snapshot;
    double demand = 0;
    int busy = 0;

    weigh_others(planner);
    NML_FOR_EACH (thread, planner->sharing->threads) {
        planner->cpus = nml_idset_or(&planner->cpus, &thread->allowed_cpus);
        demand += demand_of(thread);
        busy += thread->busy >= LEAST_DEMAND;
        if (thread->pinned) {
            spread(planner->fixed, &thread->allowed_cpus, demand_of(thread));
        }
    }
    planner->cpus = nml_idset_minus(&planner->cpus, &snapshot->settings.isolated_cpus);
    planner->crowding = fmax(demand / NML_MAX(nml_idset_count(&planner->cpus), 1), 1);
    planner->outnumbered = busy > nml_count_cores(&snapshot->machine, &planner->cpus);
}

static int usable_cpus(const struct seat *seat, const struct nml_idset *allowed)
{
    const struct nml_idset cpus = nml_idset_and(&seat->cpus, allowed);

    return nml_idset_count(&cpus);
}

static bool hands_over_by_sleeping(const struct nml_cut_member *members, size_t count)
{
    size_t sleepers = 0;
    double busy = 0;

    for (size_t i = 0; i < count; i++) {
        sleepers += members[i].thread->sleeps_per_second >= LEAST_SLEEPS_PER_SECOND;
        busy += members[i].thread->busy;
    }
    return 2 * sleepers >= count && busy <= MOST_BUSY_FOR_ONE_CORE &&
           count <= MOST_THREADS_ON_ONE_CORE;
}

static int add_pieces(struct planner *planner, const struct nml_thread_group *group,
                      struct nml_cut_member *members, size_t count, const struct nml_idset *allowed)
{
    const size_t first = planner->pieces.count;
    int largest = 0;
    int pieces;
    int rc = 0;

    NML_FOR_EACH (seat, planner->groups) {
        largest = NML_MAX(largest, usable_cpus(seat, allowed));
    }
    pieces = largest == 0 ? 0
                          : nml_cut_group(planner->sharing, members, count,
                                          SLACK * planner->crowding * largest);
    for (int i = 0; i < pieces; i++) {
        struct piece *piece = NML_LIST_ADD(&planner->pieces);

        if (!piece) {
            return -ENOMEM;
        }
        *piece = (struct piece){.group = group,
                                .allowed = *allowed,
                                .wants_core = planner->outnumbered && pieces == 1 &&
                                              count == group->threads.count &&
                                              hands_over_by_sleeping(members, count)};
    }
    for (size_t i = 0; rc == 0 && pieces > 0 && i < count; i++) {
        struct piece *piece = &planner->pieces.items[first + members[i].piece];

        piece->demand += members[i].demand;
        rc = nml_ids_add(&piece->threads, members[i].thread->id);
    }
    return pieces < 0 ? pieces : rc;
}

/* Returns how many of its threads are free to move. */
static int cut_group(struct planner *planner, const struct nml_thread_group *group)
{
    struct nml_cut_member *members = calloc(group->threads.count + 1, sizeof(*members));
    struct nml_idset allowed = planner->cpus;
    size_t count = 0;
    int rc;

    if (!members) {
        return -ENOMEM;
    }
    NML_FOR_EACH (id, group->threads) {
        const struct nml_sharer *thread = nml_sharer_of(planner->sharing, *id);

        if (thread && !thread->pinned) {
            members[count++] = (struct nml_cut_member){thread, demand_of(thread), 0};
            allowed = nml_idset_and(&allowed, &thread->allowed_cpus);
        }
    }
    rc = add_pieces(planner, group, members, count, &allowed);
    free(members);
    return rc < 0 ? rc : (int)count;
}

/* From 0 for the same node to about 1 for another socket. */
static double remoteness(const struct seat *seat, int node)
{
    const int64_t distance = nml_node_distance(seat->node, node);

    if (node < 0 || node == seat->node->id) {
        return 0;
    }
    return distance <= LOCAL_DISTANCE
               ? 1
               : fmin((double)(distance - LOCAL_DISTANCE) / (SOCKET_DISTANCE - LOCAL_DISTANCE), 1);
}

/* On average over the group's threads, of which the pinned ones draw the others to them. */
static double distance_cost(const struct piece *piece, const struct nml_sharer *const *threads,
                            const struct seat *seat)
{
    double sum = 0;

    for (size_t i = 0; i < piece->group->threads.count; i++) {
        const struct nml_sharer *thread = threads[i];

        if (thread && thread->pinned) {
            sum += nml_idset_meets(&thread->allowed_cpus, &seat->cpus) ? 0 : AWAY_FROM_PINNED;
        } else if (thread) {
            sum += FAR_FROM_PAGES * remoteness(seat, thread->memory_node) +
                   FAR_FROM_DEVICE * remoteness(seat, thread->device_node) +
                   (nml_idset_has(&seat->cpus, thread->cpu) ? 0 : MOVING);
        }
    }
    return sum / (double)piece->group->threads.count;
}

static int choose_seat(const struct planner *planner, struct piece *piece, struct seats *seats)
{
    const struct nml_sharer **threads = calloc(piece->group->threads.count, sizeof(void *));
    int sibling_node = NML_UNKNOWN;
    double least = INFINITY;

    if (!threads) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < piece->group->threads.count; i++) {
        threads[i] = nml_sharer_of(planner->sharing, piece->group->threads.items[i]);
    }
    for (const struct piece *other = planner->pieces.items; other < piece; other++) {
        sibling_node =
            other->group == piece->group && other->seat ? other->seat->node->id : sibling_node;
    }
    piece->seat = NULL;
    NML_FOR_EACH (seat, *seats) {
        const int cpus = usable_cpus(seat, &piece->allowed);
        const double load = (seat->load + piece->demand) / NML_MAX(cpus, 1);
        const double cost = load * seat->cpus_per_core + distance_cost(piece, threads, seat) +
                            (load > SLACK * planner->crowding ? OVERFULL : 0) +
                            FAR_FROM_OTHER_PIECE * remoteness(seat, sibling_node);

        if (cpus > 0 && cost < least) {
            piece->seat = seat;
            least = cost;
        }
    }
    free(threads);
    return 0;
}

static void load_seats(struct seats *seats, const double *loads)
{
    NML_FOR_EACH (seat, *seats) {
        seat->load = 0;
        NML_FOR_EACH_ID (cpu, &seat->cpus) {
            seat->load += loads[cpu];
        }
    }
}

static int add_part(struct nml_proposal *placement, const struct nml_ids *threads,
                    const struct nml_idset *cpus)
{
    struct nml_assignment *part = nml_record_add(&nml_assignment_schema, &placement->parts);
    int rc = part ? 0 : -ENOMEM;

    NML_FOR_EACH (id, *threads) {
        rc = rc < 0 ? rc : nml_ids_add(&part->threads, *id);
    }
    if (part) {
        part->cpus = *cpus;
    }
    return rc;
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;

    return islessgreater(a->demand, b->demand) ? (a->demand < b->demand) - (a->demand > b->demand)
                                               : *a->threads.items - *b->threads.items;
}

static int compare_parts(const void *left, const void *right)
{
    return *((const struct nml_assignment *)left)->threads.items -
           *((const struct nml_assignment *)right)->threads.items;
}

/* Seats the heaviest first. Returns how many parts are of the placement's own kind. */
static int seat_pieces(struct planner *planner, struct nml_proposal *placement)
{
    int count = 0;

    memcpy(planner->loads, planner->fixed, sizeof(planner->loads));
    NML_FOR_EACH (piece, planner->pieces) {
        const bool on_core = placement->kind == NML_BY_CORE && piece->wants_core;
        struct seats *seats = on_core ? &planner->cores : &planner->groups;
        struct nml_idset cpus;

        load_seats(seats, planner->loads);
        if (choose_seat(planner, piece, seats) < 0) {
            return -ENOMEM;
        }
        cpus = piece->seat ? nml_idset_and(&piece->seat->cpus, &piece->allowed) : piece->allowed;
        spread(planner->loads, &cpus, piece->demand);
        if (!nml_idset_equals(&cpus, &piece->allowed)) {
            if (add_part(placement, &piece->threads, &cpus) < 0) {
                return -ENOMEM;
            }
            count += placement->kind == NML_BY_L3 || on_core;
        }
    }
    NML_LIST_SORT(&placement->parts, compare_parts);
    return count;
}

static int add_placement(struct planner *planner, enum nml_proposal_kind kind,
                         struct nml_optimization *optimization)
{
    struct nml_proposal *placement =
        nml_record_add(&nml_proposal_schema, &optimization->placements);
    int count = -ENOMEM;

    if (placement) {
        placement->kind = kind;
        count = seat_pieces(planner, placement);
    }
    if (count == 0) {
        nml_record_discard(&nml_proposal_schema, placement);
        optimization->placements.count--;
    }
    return NML_MIN(count, 0);
}

static int prepare(struct planner *planner)
{
    const struct nml_machine *machine = &planner->snapshot->machine;
    struct seats *both[] = {&planner->groups, &planner->cores};
    int rc;

    weigh_threads(planner);
    rc = list_groups(machine, &planner->cpus, &planner->groups);
    rc = rc < 0 || !planner->outnumbered ? rc : list_cores(planner);
    for (size_t i = 0; i < NML_COUNT(both); i++) {
        NML_FOR_EACH (seat, *both[i]) {
            const int cpus = nml_idset_count(&seat->cpus);
            const int cores = nml_count_cores(machine, &seat->cpus);

            seat->cpus_per_core = cores > 0 ? (double)cpus / cores : 1;
        }
    }
    return rc;
}

static int plan(struct planner *planner, const bool *chosen, struct nml_optimization *optimization)
{
    const struct nml_sharing *sharing = planner->sharing;
    bool any_free = false;
    int rc = prepare(planner);

    for (size_t i = 0; rc >= 0 && i < sharing->groups.count; i++) {
        rc = !chosen || chosen[i] ? cut_group(planner, &sharing->groups.items[i]) : 0;
        any_free |= rc > 0;
    }
    NML_LIST_SORT(&planner->pieces, compare_pieces);
    rc = rc < 0 ? rc : add_placement(planner, NML_BY_L3, optimization);
    rc = rc < 0 || !planner->outnumbered ? rc : add_placement(planner, NML_BY_CORE, optimization);
    if (optimization->placements.count > 0) {
        optimization->chosen = optimization->placements.items->kind;
    } else if (sharing->groups.count == 0) {
        optimization->doubt = NML_DOUBT_NO_GROUPS;
    } else {
        optimization->doubt = any_free ? NML_DOUBT_NO_CHOICE : NML_DOUBT_PINNED;
    }
    return rc;
}

int nml_plan_placements(struct nml_snapshot *snapshot, const bool *chosen)
{
    struct nml_optimization *optimization = &snapshot->optimization;
    struct planner *planner = calloc(1, sizeof(*planner));
    int rc;

    nml_record_release(&nml_optimization_schema, optimization);
    optimization->verdict = NML_EFFECT_UNKNOWN;
    optimization->kept = NML_NO;
    optimization->placements.unknown = false;
    if (!planner) {
        return -ENOMEM;
    }
    planner->snapshot = snapshot;
    planner->sharing = &snapshot->sharing;
    rc = plan(planner, chosen, optimization);
    NML_FOR_EACH (piece, planner->pieces) {
        free(piece->threads.items);
    }
    free(planner->pieces.items);
    free(planner->groups.items);
    free(planner->cores.items);
    free(planner);
    return rc;
}

int nml_plan_as_found(const struct nml_snapshot *snapshot, struct nml_proposal *placement)
{
    int rc = 0;

    nml_record_init(&nml_proposal_schema, placement);
    NML_FOR_EACH (thread, snapshot->sharing.threads) {
        const struct nml_idset cpu = nml_idset_of(thread->cpu);
        bool is_moved = false;
        int id = thread->id;

        NML_FOR_EACH (other, snapshot->optimization.placements) {
            is_moved |= nml_assignment_of(other, id) != NULL;
        }
        if (rc == 0 && is_moved && nml_idset_has(&thread->allowed_cpus, thread->cpu)) {
            rc = add_part(placement, &(struct nml_ids){&id, 1, false}, &cpu);
        }
    }
    return rc;
}
