#include "place/pin.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "os/binding.h"
#include "os/tasks.h"
#include "place/bind.h"

/* A pass moves the parents of most new threads, so very few are needed. */
#define MOST_PASSES 100

struct pinning {
    const struct nml_root *root;
    const struct nml_pin_request *request;
    const struct nml_idset *cpus;
    struct nml_moves *moves;
    /* The threads of the earlier passes, sorted. */
    struct nml_task_ids seen;
    /* The last CPU that `each` has given out. */
    int last_cpu;
    bool changed;
};

bool nml_thread_matches(const struct nml_pin_request *request, const char *name)
{
    return !request->match || fnmatch(request->match, name, 0) == 0;
}

static int record(struct nml_moves *moves, int thread, const struct nml_idset *old, int cpu)
{
    size_t index = 0;

    while (index < moves->old_cpus.count && !nml_idset_equals(&moves->old_cpus.items[index], old)) {
        index++;
    }
    if ((index == moves->old_cpus.count && !NML_LIST_ADD(&moves->old_cpus)) ||
        !NML_LIST_ADD(&moves->threads)) {
        return -ENOMEM;
    }
    moves->old_cpus.items[index] = *old;
    moves->threads.items[moves->threads.count - 1] = (struct nml_move){thread, index, cpu};
    return 0;
}

static int move_thread(struct pinning *pinning, int thread, bool is_new, struct nml_error *error)
{
    const struct nml_pin_request *request = pinning->request;
    struct nml_moves *moves = pinning->moves;
    struct nml_idset old;
    struct nml_idset wanted = *pinning->cpus;
    struct nml_task task;
    int cpu = NML_UNKNOWN;
    int rc;

    if (nml_affinity_of(thread, &old) < 0 ||
        (request->match && (nml_read_task(pinning->root, request->pid, thread, &task) < 0 ||
                            !nml_thread_matches(request, task.name)))) {
        return 0;
    }
    /* Threads that started after planning may find no CPU left; they share all of them. */
    if (request->each && nml_idset_next(pinning->cpus, pinning->last_cpu) >= 0) {
        cpu = pinning->last_cpu = nml_idset_next(pinning->cpus, pinning->last_cpu);
        wanted = nml_idset_of(cpu);
    }
    pinning->changed |= !nml_idset_equals(&old, &wanted);
    /* It may have inherited what its parent had just been given. */
    if (is_new && moves->old_cpus.count > 0 && nml_idset_includes(pinning->cpus, &old)) {
        old = moves->old_cpus.items[0];
    }
    rc = record(moves, thread, &old, cpu);
    if (rc == 0 && !request->dry_run) {
        rc = nml_bind_cpus(thread, &wanted, error);
        moves->threads.count -= rc < 0;
    }
    if (rc < 0 && rc != -ESRCH && rc != -ENOMEM) {
        nml_error_set(error, "thread %d: %s", thread, error->message);
    }
    return rc == -ESRCH ? 0 : rc;
}

static int make_pass(struct pinning *pinning, bool first, struct nml_error *error)
{
    struct nml_task_ids threads = {0};
    int rc = nml_list_tasks(pinning->root, pinning->request->pid, &threads);

    if (rc == -ESRCH) {
        nml_error_set(error, "process %d has ended", pinning->request->pid);
    }
    pinning->changed = false;
    NML_FOR_EACH (thread, threads) {
        rc = rc < 0 || nml_has_task(&pinning->seen, *thread)
                 ? rc
                 : move_thread(pinning, *thread, !first, error);
    }
    free(pinning->seen.items);
    pinning->seen = threads;
    return rc;
}

static void roll_back(struct nml_moves *moves)
{
    size_t kept = 0;

    NML_FOR_EACH (move, moves->threads) {
        const int rc = nml_affinity_set(move->thread, &moves->old_cpus.items[move->old_cpus]);

        if (rc < 0 && rc != -ESRCH) {
            moves->threads.items[kept++] = *move;
        }
    }
    moves->threads.count = kept;
}

int nml_pin(const struct nml_root *root, const struct nml_pin_request *request,
            const struct nml_idset *cpus, struct nml_moves *moves, struct nml_error *error)
{
    struct pinning pinning = {root, request, cpus, moves, .last_cpu = NML_UNKNOWN};
    int rc;

    if (request->before_moving) {
        request->before_moving();
    }
    rc = make_pass(&pinning, true, error);
    /* Once a pass changes nothing, every thread that could start another is in place. */
    for (int pass = 1; rc == 0 && pinning.changed && !request->dry_run && pass < MOST_PASSES;
         pass++) {
        rc = make_pass(&pinning, false, error);
    }
    if (rc < 0 && request->dry_run) {
        nml_moves_release(moves);
    } else if (rc < 0) {
        roll_back(moves);
    }
    if (rc < 0 && rc != -ENOMEM && rc != -ESRCH && moves->threads.count == 0) {
        nml_error_set(error, "%s; every thread still has its old CPUs", error->message);
    }
    free(pinning.seen.items);
    return rc;
}

int nml_migrate(const struct nml_process *process, const struct nml_idset *nodes,
                struct nml_error *error)
{
    struct nml_idset from = {0};
    int rc;

    NML_FOR_EACH (pages, process->pages) {
        nml_idset_add(&from, pages->node);
    }
    from = nml_idset_minus(&from, nodes);
    rc = nml_idset_is_empty(&from) ? 0 : nml_pages_migrate(process->pid, &from, nodes);
    if (process->pages.unknown || rc == -EPERM) {
        return NML_FAIL(error, -EPERM,
                        "the pages of process %d could not be moved: permission denied; another "
                        "user's process needs root, and containers refuse the call",
                        process->pid);
    }
    if (rc == -ENOMEM) {
        return NML_FAIL(
            error, rc,
            "some pages of process %d could not be moved: there is too little free memory on %s",
            process->pid, nml_idset_named("node", nodes).text);
    }
    return rc < 0 ? NML_FAIL(error, rc == -EINVAL ? -EACCES : rc,
                             "the pages of process %d could not be moved to %s: %s", process->pid,
                             nml_idset_named("node", nodes).text, strerror(-rc))
                  : 0;
}

void nml_moves_release(struct nml_moves *moves)
{
    free(moves->threads.items);
    free(moves->old_cpus.items);
    *moves = (struct nml_moves){0};
}
