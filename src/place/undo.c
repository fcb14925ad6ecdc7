#include "place/undo.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "load/load.h"
#include "os/binding.h"
#include "os/cgroup.h"
#include "os/cpu.h"
#include "place/migrate.h"

/* A process of the record, or one that has started since. */
struct relative {
    struct nml_service_member member;
    /* The recorded process that it has its CPUs from; 0 for any of them. */
    int origin;
};

struct undoing {
    const struct nml_root *root;
    struct nml_moves *moves;
    struct nml_undone *undone;
    struct nml_error *error;
    NML_LIST(struct relative) family;
    /* The threads that an earlier pass has seen. */
    struct nml_ids seen;
    struct nml_cpuset_cache cpusets;
};

static const struct relative *find_relative(const struct undoing *undoing, int pid)
{
    NML_FOR_EACH (relative, undoing->family) {
        if (relative->member.pid == pid) {
            return relative;
        }
    }
    return NULL;
}

static int add_relative(struct undoing *undoing, int pid, int64_t start_ticks, int origin)
{
    struct relative *relative = NML_LIST_ADD(&undoing->family);

    if (relative) {
        *relative = (struct relative){{.pid = pid, .task.start_ticks = start_ticks}, origin};
    }
    return relative ? 0 : -ENOMEM;
}

/* Follows the parents for as long as they too started after the move. */
static int add_if_heir(struct undoing *undoing, int pid, const struct nml_service *group)
{
    const int64_t since_ticks = undoing->moves->since_ticks;
    struct nml_task own;
    struct nml_task task;

    if (nml_read_task(undoing->root, pid, 0, &own) < 0 || own.start_ticks < since_ticks) {
        return 0;
    }
    task = own;
    do {
        const struct relative *parent = find_relative(undoing, task.parent);

        if (parent) {
            return add_relative(undoing, pid, own.start_ticks, parent->origin);
        }
    } while (task.parent > 0 && nml_read_task(undoing->root, task.parent, 0, &task) == 0 &&
             task.start_ticks >= since_ticks);
    NML_FOR_EACH (member, group->members) {
        if (member->pid == pid) {
            return add_relative(undoing, pid, own.start_ticks, 0);
        }
    }
    return 0;
}

static int find_family(struct undoing *undoing)
{
    const struct nml_moves *moves = undoing->moves;
    struct nml_service group = {0};
    struct nml_ids all = {0};
    struct nml_error ignored;
    int rc = 0;

    undoing->family.count = 0;
    NML_FOR_EACH (move, moves->threads) {
        const struct nml_held process = move->process;

        if (rc == 0 && !find_relative(undoing, process.id) &&
            nml_process_lives(undoing->root, process)) {
            rc = add_relative(undoing, process.id, process.start_ticks, process.id);
        }
    }
    /* If none is left, the service was restarted, and its CPUs are not from us. */
    if (moves->group && undoing->family.count > 0) {
        nml_find_service(undoing->root, &(struct nml_selector){moves->group_kind, 0, moves->group},
                         &group, &ignored);
    }
    rc = rc < 0 ? rc : nml_list_tasks(undoing->root, NML_UNKNOWN, &all);
    NML_FOR_EACH (pid, all) {
        rc = rc < 0 || find_relative(undoing, *pid) ? rc : add_if_heir(undoing, *pid, &group);
    }
    free(group.members.items);
    free(all.items);
    return rc;
}

/* A thread may have been moved again, or its cpuset changed, and has passed those CPUs on too. */
static int add_later_moves(const struct nml_root *root, struct nml_moves *moves)
{
    const size_t count = moves->threads.count;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < count; i++) {
        const struct nml_move move = moves->threads.items[i];
        struct nml_idset cpus;

        if (nml_affinity_of(move.thread.id, &cpus) == 0 &&
            !nml_idset_equals(&cpus, &moves->sets.items[move.new_cpus]) &&
            !nml_idset_equals(&cpus, &moves->sets.items[move.old_cpus]) &&
            nml_thread_lives(root, move.process.id, move.thread)) {
            rc = nml_moves_add(moves, move, &cpus);
        }
    }
    return rc;
}

int nml_take_back_move(const struct nml_moves *moves, const struct nml_move *move, int thread)
{
    struct nml_idset mask = moves->sets.items[move->old_cpus];

    /* Newer kernels keep a thread to the mask that was asked for, even if its cpuset grows. */
    if (move->was_unpinned) {
        nml_idset_add_range(&mask, 0, NML_MAX_CPUS - 1);
    }
    return nml_affinity_set(thread, &mask);
}

/* Whether the thread's CPUs come from the record, and at most its cpuset has changed since. */
static bool has_our_cpus(struct undoing *undoing, struct nml_held thread,
                         const struct nml_idset *cpus)
{
    const struct nml_moves *moves = undoing->moves;
    const struct nml_idset *cpuset =
        nml_cpuset_of_thread(undoing->root, thread.id, &undoing->cpusets);
    bool found = nml_idset_equals(cpus, cpuset);

    NML_FOR_EACH (move, moves->threads) {
        if (!found && move->thread.id == thread.id) {
            const struct nml_idset left = nml_idset_and(&moves->sets.items[move->new_cpus], cpuset);

            found = nml_idset_equals(cpus, &left);
        }
    }
    return found;
}

/* One thread's failure does not stop the others from going back. */
static void restore_thread(struct undoing *undoing, const struct relative *relative, int thread)
{
    const struct nml_moves *moves = undoing->moves;
    const struct nml_move *move;
    struct nml_idset cpus;
    struct nml_task task;
    int rc;

    if (nml_read_task(undoing->root, relative->member.pid, thread, &task) < 0 ||
        nml_affinity_of(thread, &cpus) < 0) {
        return;
    }
    move = nml_move_of(moves, (struct nml_held){thread, task.start_ticks});
    if (move && moves->mover != NML_BY_PIN && !has_our_cpus(undoing, move->thread, &cpus)) {
        undoing->undone->yielded_threads +=
            !nml_idset_equals(&cpus, &moves->sets.items[move->old_cpus]);
        return;
    }
    if (!move && task.start_ticks >= moves->since_ticks) {
        move = nml_move_passed_on(moves, relative->origin, &cpus);
    }
    if (!move) {
        return;
    }
    rc = nml_take_back_move(moves, move, thread);
    if (rc == 0) {
        undoing->undone->threads++;
    } else if (rc != -ESRCH && !nml_idset_equals(&cpus, &moves->sets.items[move->old_cpus])) {
        undoing->undone->stuck_threads++;
        nml_error_set(undoing->error, "thread %d cannot be put back on %s: %s", thread,
                      nml_idset_named("CPU", &moves->sets.items[move->old_cpus]).text,
                      rc == -EINVAL ? "offline, or no longer in its cpuset" : strerror(-rc));
    }
}

static int visit_thread(struct undoing *undoing, const struct relative *relative, int thread)
{
    if (nml_ids_have(&undoing->seen, thread)) {
        return 0;
    }
    restore_thread(undoing, relative, thread);
    return nml_ids_add(&undoing->seen, thread);
}

static int make_pass(struct undoing *undoing)
{
    struct nml_ids threads = {0};
    int rc = find_family(undoing);

    NML_FOR_EACH (relative, undoing->family) {
        nml_list_tasks(undoing->root, relative->member.pid, &threads);
        /* The newest first, before it starts another. */
        for (size_t i = threads.count; rc == 0 && i > 0; i--) {
            rc = visit_thread(undoing, relative, threads.items[i - 1]);
        }
    }
    free(threads.items);
    return rc;
}

static int restore_threads(struct undoing *undoing)
{
    struct nml_undone *undone = undoing->undone;
    size_t before = SIZE_MAX;
    int rc =
        undoing->moves->mover == NML_BY_PIN ? add_later_moves(undoing->root, undoing->moves) : 0;

    for (int pass = 0; rc == 0 && undone->threads != before && pass < NML_MOST_PASSES; pass++) {
        before = undone->threads;
        nml_sleep_ns(pass > 0 ? NML_FORK_NS : 0);
        rc = make_pass(undoing);
    }
    return rc == 0 && undone->stuck_threads > 0 ? -EACCES : rc;
}

static int restore_pages(struct undoing *undoing)
{
    const struct nml_moves *moves = undoing->moves;
    const struct nml_idset home = nml_idset_of(moves->home_node);
    struct nml_snapshot *host = NULL;
    int rc = nml_load_live(NML_DEPTH_CPUS, &host, undoing->error);

    NML_FOR_EACH (relative, undoing->family) {
        const struct nml_service one = {.members = {&relative->member, 1, false}};

        rc = rc < 0 ? rc
                    : nml_migrate(undoing->root, &host->machine, &one, &moves->page_nodes, &home,
                                  undoing->error);
    }
    nml_snapshot_free(host);
    undoing->undone->pages = rc == 0;
    return rc < 0 ? NML_FAIL(undoing->error, rc, "the threads are back, but not all the pages: %s",
                             undoing->error->message)
                  : 0;
}

static int undo(struct undoing undoing, bool with_pages)
{
    int rc = restore_threads(&undoing);

    if (rc == 0 && with_pages && undoing.family.count > 0 &&
        !nml_idset_is_empty(&undoing.moves->page_nodes)) {
        rc = restore_pages(&undoing);
    }
    free(undoing.family.items);
    free(undoing.seen.items);
    return rc;
}

int nml_undo_threads(const struct nml_root *root, struct nml_moves *moves,
                     struct nml_undone *undone, struct nml_error *error)
{
    return undo((struct undoing){.root = root, .moves = moves, .undone = undone, .error = error},
                false);
}

int nml_undo(const struct nml_root *root, struct nml_moves *moves, struct nml_undone *undone,
             struct nml_error *error)
{
    const int rc = undo(
        (struct undoing){.root = root, .moves = moves, .undone = undone, .error = error}, true);

    if (rc == 0) {
        nml_moves_forget(moves);
    }
    return rc;
}

struct saved_record {
    const struct nml_root *root;
    const char *path;
};

static void undo_saved(const void *context)
{
    const struct saved_record *saved = context;
    struct nml_moves moves = {0};
    struct nml_undone undone = {0};
    struct nml_error ignored;

    if (nml_moves_load(saved->root, saved->path, &moves, &ignored) == 0) {
        nml_undo(saved->root, &moves, &undone, &ignored);
    }
    nml_moves_release(&moves);
}

int nml_guard_moves(const struct nml_root *root, const struct nml_moves *moves,
                    struct nml_guard *guard, struct nml_error *error)
{
    return nml_guard_start(guard, undo_saved, &(struct saved_record){root, moves->path}, error);
}

struct optimizer {
    const struct nml_root *root;
    int pid;
};

static void undo_all_of(const void *context)
{
    const struct optimizer *optimizer = context;
    struct nml_strings paths = {0};

    nml_moves_list(optimizer->root, optimizer->pid, &paths);
    NML_FOR_EACH (path, paths) {
        undo_saved(&(struct saved_record){optimizer->root, *path});
    }
    nml_strings_release(&paths);
}

int nml_guard_optimizer(const struct nml_root *root, struct nml_guard *guard,
                        struct nml_error *error)
{
    return nml_guard_start(guard, undo_all_of, &(struct optimizer){root, getpid()}, error);
}
