#include "place/pin.h"
#include "place/members.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/units.h"
#include "os/binding.h"
#include "os/cgroup.h"
#include "os/cpu.h"
#include "place/undo.h"

struct pinning {
    const struct nml_root *root;
    const struct nml_pin_request *request;
    const struct nml_idset *cpus;
    struct nml_moves *moves;
    /* The last CPU that `each` has given out. */
    int last_cpu;
    /* The moves before this one are of earlier passes. */
    size_t made;
    bool changed;
    struct nml_cpuset_cache cpusets;
};

bool nml_thread_matches(const struct nml_pin_request *request, const char *name)
{
    return !request->match || fnmatch(request->match, name, 0) == 0;
}

static struct nml_idset choose_cpus(struct pinning *pinning, const struct nml_idset *old)
{
    /* Threads that started after planning may find no CPU left; they share all of them. */
    if (pinning->request->each && nml_idset_next(pinning->cpus, pinning->last_cpu) >= 0) {
        pinning->last_cpu = nml_idset_next(pinning->cpus, pinning->last_cpu);
        return nml_idset_of(pinning->last_cpu);
    }
    return pinning->request->narrow && nml_idset_meets(old, pinning->cpus)
               ? nml_idset_and(old, pinning->cpus)
               : *pinning->cpus;
}

static int record_thread(struct pinning *pinning, const struct nml_service_member *member,
                         int thread)
{
    struct nml_moves *moves = pinning->moves;
    struct nml_move move = {.process = nml_hold(member)};
    const struct nml_move *parent = NULL;
    struct nml_idset wanted;
    struct nml_idset old;
    struct nml_task task;

    if (nml_read_task(pinning->root, member->pid, thread, &task) < 0 ||
        !nml_thread_matches(pinning->request, task.name) || nml_affinity_of(thread, &old) < 0) {
        return 0;
    }
    move.thread = (struct nml_held){thread, task.start_ticks};
    if (nml_move_of(moves, move.thread)) {
        return 0;
    }
    wanted = choose_cpus(pinning, &old);
    pinning->changed |= !nml_idset_equals(&old, &wanted);
    if (pinning->made > 0 && task.start_ticks >= moves->since_ticks) {
        /* At once, before it starts another. The undo finds such threads without a record. */
        if (!nml_idset_equals(&old, &wanted) && nml_process_lives(pinning->root, move.process)) {
            nml_affinity_set(thread, &wanted);
        }
        /* It may have inherited what its parent had just been given. */
        parent = nml_move_passed_on(moves, member->pid, &old);
        parent = parent ? parent : nml_move_passed_on(moves, task.parent, &old);
        parent = parent ? parent : nml_move_passed_on(moves, 0, &old);
    }
    move.was_unpinned = parent ? parent->was_unpinned
                               : nml_idset_equals(&old, nml_cpuset_of_thread(pinning->root, thread,
                                                                             &pinning->cpusets));
    old = parent ? moves->sets.items[parent->old_cpus] : old;
    return nml_moves_index(moves, &old, &move.old_cpus) < 0 ? -ENOMEM
                                                            : nml_moves_add(moves, move, &wanted);
}

static int record_member(struct pinning *pinning, const struct nml_service_member *member)
{
    struct nml_ids threads = {0};
    const size_t count = pinning->moves->threads.count;
    int rc = nml_list_tasks(pinning->root, member->pid, &threads) == -ENOMEM ? -ENOMEM : 0;

    /* Later passes take the newest first, or a chain of new threads could stay ahead of them. */
    for (size_t i = 0; rc == 0 && i < threads.count; i++) {
        rc = record_thread(pinning, member,
                           threads.items[pinning->made > 0 ? threads.count - 1 - i : i]);
    }
    /* Checked last, so that all those threads are known to be its own. */
    if (!nml_process_lives(pinning->root, nml_hold(member))) {
        pinning->moves->threads.count = count;
    }
    free(threads.items);
    return rc;
}

/* Records the threads that are new, saves the record, and only then moves them. */
static int make_pass(struct pinning *pinning, const struct nml_service *service,
                     struct nml_error *error)
{
    const struct nml_pin_request *request = pinning->request;
    struct nml_moves *moves = pinning->moves;
    int rc = 0;

    pinning->changed = false;
    NML_FOR_EACH (member, service->members) {
        rc = rc < 0 ? rc : record_member(pinning, member);
    }
    if (rc < 0 || request->dry_run || pinning->made == moves->threads.count) {
        return rc;
    }
    rc = request->unsaved ? 0 : nml_moves_save(pinning->root, moves, error);
    for (; rc == 0 && pinning->made < moves->threads.count; pinning->made++) {
        rc = nml_make_move(pinning->root, moves, &moves->threads.items[pinning->made], error);
    }
    return rc;
}

static int begin_record(const struct nml_selector *target, struct nml_moves *moves)
{
    moves->since_ticks = nml_now_ticks();
    moves->threads.count = 0;
    moves->group_kind = target->kind;
    return nml_string_set(&moves->group, target->kind >= NML_SELECT_UNIT ? target->name : NULL);
}

static void roll_back(const struct pinning *pinning, int rc, struct nml_error *error)
{
    struct nml_undone undone = {0};
    struct nml_error ignored;

    if (pinning->made == 0 ||
        nml_undo_threads(pinning->root, pinning->moves, &undone, &ignored) == 0) {
        pinning->moves->threads.count = 0;
    }
    if (rc != -ENOMEM && rc != -ESRCH && pinning->moves->threads.count == 0) {
        nml_error_set(error, "%s; every thread still has its old CPUs", error->message);
    }
}

int nml_pin(const struct nml_root *root, const struct nml_pin_request *request,
            struct nml_service *service, const struct nml_idset *cpus, struct nml_moves *moves,
            struct nml_error *error)
{
    struct pinning pinning = {root, request, cpus, moves, .last_cpu = NML_UNKNOWN};
    int rc = begin_record(&service->selector, moves);
    bool settled;

    if (request->before_moving) {
        request->before_moving();
    }
    rc = rc < 0 ? rc : make_pass(&pinning, service, error);
    settled = request->dry_run || !pinning.changed;
    /* When a pass changes nothing, only threads that were still being started can be left. */
    for (int pass = 1; rc == 0 && !settled && pass < NML_MOST_PASSES; pass++) {
        const bool waits = !pinning.changed;

        nml_sleep_ns(waits ? NML_FORK_NS : 0);
        rc = nml_refresh_service(root, service, error);
        rc = rc < 0 ? rc : make_pass(&pinning, service, error);
        settled = waits && !pinning.changed;
    }
    if (rc == 0 && moves->threads.count == 0) {
        rc = NML_FAIL(error, -ESRCH, "process %d has ended", service->members.items->pid);
    }
    if (rc < 0) {
        roll_back(&pinning, rc, error);
    }
    return rc;
}
