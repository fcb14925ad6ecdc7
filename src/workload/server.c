#include "workload/server.h"

#include <stdlib.h>
#include <string.h>

#include "model/host/topology.h"
#include "place/members.h"

/* The load gets one core in so many. */
#define LOAD_DIVISOR 4

/* Moves the last core of `from` to `taken`. */
static void take_core(const struct nml_machine *machine, struct nml_idset *from,
                      struct nml_idset *taken)
{
    const struct nml_core *core;
    struct nml_idset cpus;
    int last = NML_UNKNOWN;

    NML_FOR_EACH_ID (cpu, from) {
        last = cpu;
    }
    core = nml_core_of_cpu(machine, last);
    cpus = core ? nml_idset_and(&core->cpus, from) : nml_idset_of(last);
    *taken = nml_idset_or(taken, &cpus);
    *from = nml_idset_minus(from, &cpus);
}

/* The same share of every node, so that the load is no nearer to one of them than to another. */
static struct nml_idset share_of(const struct nml_machine *machine, struct nml_idset pool)
{
    struct nml_idset taken = {0};

    NML_FOR_EACH (node, machine->nodes) {
        struct nml_idset cpus = nml_idset_and(&node->cpus, &pool);
        const int cores = nml_count_cores(machine, &cpus);

        for (int i = 0; cores > 1 && i < NML_MAX(cores / LOAD_DIVISOR, 1); i++) {
            take_core(machine, &cpus, &taken);
        }
    }
    if (nml_idset_is_empty(&taken)) {
        take_core(machine, &pool, &taken);
    }
    return taken;
}

/* As far as possible, not where the server is now, nor where it is to be tried. */
static struct nml_idset choose_load_cpus(const struct nml_server *server,
                                         const struct nml_plan_request *request,
                                         const struct nml_idset *ours)
{
    const struct nml_machine *machine = server->machine;
    const struct nml_idset of_nodes = nml_cpus_of_nodes(machine, &request->nodes);
    const struct nml_idset named = nml_idset_or(&request->cpus, &of_nodes);
    const struct nml_idset wanted[] = {server->before.allowed_cpus, named};
    struct nml_idset pool = nml_idset_minus(ours, &request->avoid);
    struct nml_idset cpus = nml_idset_minus(&pool, &machine->allowed.cpus);

    if (!nml_idset_is_empty(&cpus)) {
        return cpus;
    }
    for (size_t i = 0; i < NML_COUNT(wanted); i++) {
        cpus = nml_idset_minus(&pool, &wanted[i]);
        pool = nml_idset_is_empty(&cpus) ? pool : cpus;
    }
    cpus = share_of(machine, pool);
    /* With only one core, the two share it. */
    if (nml_idset_includes(&cpus, &machine->allowed.cpus)) {
        nml_idset_remove(&cpus, nml_idset_first(&machine->allowed.cpus));
    }
    return cpus;
}

static int set_load_aside(struct nml_server *server, const struct nml_idset *ours,
                          struct nml_plan_request *request, struct nml_error *error)
{
    const struct nml_machine *machine = server->machine;

    if (server->load_cpus.unknown) {
        server->load_cpus = choose_load_cpus(server, request, ours);
    } else if (!nml_idset_includes(&machine->cpus, &server->load_cpus)) {
        return NML_FAIL(error, -EINVAL, "--load-cpus: this host has only %s",
                        nml_idset_named("CPU", &machine->cpus).text);
    }
    if (nml_idset_is_empty(&server->load_cpus) ||
        nml_idset_includes(&server->load_cpus, &machine->allowed.cpus)) {
        return NML_FAIL(error, -ENOSPC,
                        "the server and the load each need CPUs of their own, but the server can "
                        "use only %s; give the load others with --load-cpus",
                        nml_idset_named("CPU", &machine->allowed.cpus).text);
    }
    request->avoid = nml_idset_or(&request->avoid, &server->load_cpus);
    return 0;
}

/* Every placement must start from the same pages, and the last must be able to give them back. */
static int find_home(struct nml_server *server, struct nml_error *error)
{
    const struct nml_node *home = nml_node_by_id(server->machine, nml_home_node(&server->before));

    if (!home) {
        return NML_FAIL(error, -EACCES, "%s; leave out --migrate",
                        server->before.pages.unknown
                            ? "the server's pages cannot be read; another user's process needs root"
                            : "the server's pages are spread over several nodes, and could not be "
                              "put back as they are");
    }
    if (nml_node_room_bytes(home) == 0) {
        return NML_FAIL(error, -ENOSPC,
                        "node %d is so full that the server's pages might not fit back in; leave "
                        "out --migrate",
                        home->id);
    }
    server->moves.home_node = home->id;
    return 0;
}

/* A running process cannot be given a memory policy, so only the CPUs tell placements apart. */
static void adapt_candidates(const struct nml_server *server, const struct nml_idset *isolated,
                             struct nml_candidates *candidates)
{
    const struct nml_idset usable = nml_idset_minus(&server->machine->allowed.cpus, isolated);
    const struct nml_idset *now = &server->before.allowed_cpus;
    struct nml_candidate *first = candidates->items;
    size_t kept = 1;

    first->place.memory_nodes = nml_idset_of(server->moves.home_node);
    first->place.cpus = nml_idset_minus(now, &server->load_cpus);
    if (nml_idset_is_empty(&first->place.cpus)) {
        first->place.cpus = nml_idset_minus(&usable, &server->load_cpus);
    }
    NML_FOR_EACH (thread, server->before.threads) {
        if (!nml_idset_includes(&thread->allowed_cpus, &usable) &&
            nml_idset_meets(now, &first->place.cpus)) {
            first->arrangement = NML_AS_FOUND;
        }
    }
    for (size_t i = 1; i < candidates->count; i++) {
        bool is_new = first[i].arrangement != NML_INTERLEAVED;

        for (size_t known = 1; known < kept; known++) {
            is_new &= !nml_idset_equals(&first[known].place.cpus, &first[i].place.cpus);
        }
        /* Pages cannot be spread, and must not depend on which placement came before. */
        if (nml_idset_includes(&first[i].place.memory_nodes, &first->place.memory_nodes)) {
            first[i].place.memory_nodes = first->place.memory_nodes;
        }
        if (is_new) {
            first[kept++] = first[i];
        }
    }
    candidates->count = kept;
}

int nml_server_open(struct nml_server *server, struct nml_snapshot *snapshot,
                    const struct nml_place_request *request, struct nml_candidates *candidates,
                    struct nml_error *error)
{
    const struct nml_idset ours = snapshot->machine.allowed.cpus;
    struct nml_place_request wishes = *request;
    const struct nml_node_pages *fullest;
    int rc = nml_root_open_live(&server->root);

    if (rc < 0) {
        return rc;
    }
    server->machine = &snapshot->machine;
    rc = nml_read_target(&server->root, &server->target, &server->service, &server->before, error);
    if (rc < 0) {
        return rc;
    }
    server->leader = nml_hold(server->service.members.items);
    fullest = nml_fullest_node(&server->before, NULL);
    wishes.moving = &server->before;
    wishes.plan.home_node = fullest ? fullest->node : NML_UNKNOWN;
    rc = nml_allow_as_for(&server->root, &server->service, server->machine, error);
    rc = rc < 0 ? rc : set_load_aside(server, &ours, &wishes.plan, error);
    rc = rc < 0 || !server->migrate ? rc : find_home(server, error);
    rc = rc < 0 ? rc : nml_place_prepare(snapshot, &wishes, error);
    rc = rc < 0 ? rc : nml_list_candidates(snapshot, &wishes.plan, candidates, error);
    if (rc < 0) {
        return rc;
    }
    adapt_candidates(server, &snapshot->settings.isolated_cpus, candidates);
    if (server->target.kind == NML_SELECT_PID) {
        nml_warn_of_children(&server->root, server->target.pid, request);
    }
    rc = nml_moves_save(&server->root, &server->moves, error);
    return rc < 0 ? rc : nml_guard_moves(&server->root, &server->moves, &server->guard, error);
}

static int check_alive(const struct nml_server *server, struct nml_error *error)
{
    return nml_process_lives(&server->root, server->leader)
               ? 0
               : NML_FAIL(error, -ESRCH, "the server (process %d) has ended or restarted",
                          server->leader.id);
}

static int move_pages(struct nml_server *server, const struct nml_idset *nodes,
                      struct nml_error *error)
{
    struct nml_obstacles obstacles = {0};
    int64_t budget_bytes = INT64_MAX;
    int rc =
        nml_read_service_pages(&server->root, &server->service, &budget_bytes, &server->before);

    rc = rc < 0 ? rc
                : nml_check_migration(&server->root, server->machine, &server->service,
                                      &server->before, nodes, &obstacles, error);
    if (rc == 0 && obstacles.shared_pages && nml_shared_bytes(&server->before) > 0) {
        return NML_FAIL(error, -EPERM,
                        "its shared memory cannot move without root or CAP_SYS_NICE");
    }
    return rc < 0
               ? rc
               : nml_migrate(&server->root, server->machine, &server->service, NULL, nodes, error);
}

int nml_server_place(struct nml_server *server, const struct nml_candidate *candidate,
                     struct nml_error *error)
{
    const struct nml_pin_request pin = {.narrow = candidate->arrangement == NML_UNPINNED ||
                                                  candidate->arrangement == NML_AS_FOUND};
    const struct nml_idset *nodes = &candidate->place.memory_nodes;
    int rc = check_alive(server, error);

    if (server->migrate) {
        server->moves.page_nodes = nml_idset_or(&server->moves.page_nodes, nodes);
    }
    rc = rc < 0 ? rc : nml_refresh_service(&server->root, &server->service, error);
    rc = rc < 0 ? rc
                : nml_pin(&server->root, &pin, &server->service, &candidate->place.cpus,
                          &server->moves, error);
    return rc < 0 || !server->migrate ? rc : move_pages(server, nodes, error);
}

int nml_server_unplace(struct nml_server *server, struct nml_error *error)
{
    struct nml_undone undone = {0};

    return nml_undo_threads(&server->root, &server->moves, &undone, error) < 0
               ? -ENOTRECOVERABLE
               : check_alive(server, error);
}

int nml_server_close(struct nml_server *server, struct nml_error *error)
{
    struct nml_undone undone = {0};
    const struct nml_idset home = nml_idset_of(server->moves.home_node);
    int rc = 0;

    /* After a placement that failed, the record has no processes to find the pages by. */
    if (server->moves.threads.count == 0 && !nml_idset_is_empty(&server->moves.page_nodes)) {
        rc = nml_migrate(&server->root, server->machine, &server->service, NULL, &home, error);
    }
    if (rc == 0 && server->moves.path) {
        rc = nml_undo(&server->root, &server->moves, &undone, error);
    }

    nml_guard_stop(&server->guard);
    return rc;
}

void nml_server_release(struct nml_server *server)
{
    if (server->machine) {
        nml_record_release(&nml_process_schema, &server->before);
        nml_root_close(&server->root);
    }
    nml_moves_release(&server->moves);
    free(server->service.members.items);
}
