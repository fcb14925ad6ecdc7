#include "place/arrange.h"

#include "os/binding.h"
#include "os/cgroup.h"
#include "os/cpu.h"

/* Each thread has `count` moves in a row, one for each placement. */
static int record_thread(const struct nml_root *root, const struct nml_sharer *thread,
                         const struct nml_proposal *const *placements, size_t count,
                         struct nml_cpuset_cache *cpusets, struct nml_moves *moves)
{
    struct nml_move move = {.thread = {thread->id, thread->start_ticks}};
    struct nml_task leader;
    bool is_moved = false;
    int rc;

    for (size_t i = 0; i < count; i++) {
        is_moved |= nml_assignment_of(placements[i], thread->id) != NULL;
    }
    if (!is_moved || nml_read_task(root, thread->pid, thread->pid, &leader) < 0) {
        return 0;
    }
    move.process = (struct nml_held){thread->pid, leader.start_ticks};
    move.was_unpinned =
        nml_idset_equals(&thread->allowed_cpus, nml_cpuset_of_thread(root, thread->id, cpusets));
    rc = nml_moves_index(moves, &thread->allowed_cpus, &move.old_cpus);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        const struct nml_assignment *part = nml_assignment_of(placements[i], thread->id);

        rc = nml_moves_add(moves, move, part ? &part->cpus : &thread->allowed_cpus);
    }
    return rc;
}

int nml_record_placements(const struct nml_root *root, const struct nml_sharing *sharing,
                          const struct nml_proposal *const *placements, size_t count,
                          struct nml_moves *moves, struct nml_error *error)
{
    struct nml_cpuset_cache cpusets = {0};
    int rc = 0;

    moves->since_ticks = nml_now_ticks();
    NML_FOR_EACH (thread, sharing->threads) {
        rc = rc < 0 ? rc : record_thread(root, thread, placements, count, &cpusets, moves);
    }
    if (rc == 0 && moves->threads.count == 0) {
        return NML_FAIL(error, -ESRCH, "the threads to be placed have all ended");
    }
    return rc < 0 ? rc : nml_moves_save(root, moves, error);
}

static bool is_ours(const struct nml_moves *moves, const struct nml_move *first, size_t count)
{
    struct nml_idset cpus = {0};
    bool found = nml_affinity_of(first->thread.id, &cpus) == 0 &&
                 nml_idset_equals(&cpus, &moves->sets.items[first->old_cpus]);

    for (size_t i = 0; i < count; i++) {
        found |= nml_idset_equals(&cpus, &moves->sets.items[first[i].new_cpus]);
    }
    return found;
}

int nml_arrange(const struct nml_root *root, const struct nml_moves *moves, size_t placement,
                size_t count, struct nml_error *error)
{
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < moves->threads.count; i += count) {
        const struct nml_move *first = &moves->threads.items[i];

        if (!is_ours(moves, first, count)) {
            continue;
        }
        if (placement != NML_NO_PLACEMENT && first[placement].new_cpus != first->old_cpus) {
            rc = nml_make_move(root, moves, &first[placement], error);
        } else if (nml_thread_lives(root, first->process.id, first->thread)) {
            nml_take_back_move(moves, first, first->thread.id);
        }
    }
    return rc;
}

static bool concerns(const struct nml_moves *moves, const struct nml_service *service)
{
    NML_FOR_EACH (member, service->members) {
        NML_FOR_EACH (move, moves->threads) {
            if (move->process.id == member->pid) {
                return true;
            }
        }
    }
    return false;
}

int nml_undo_optimized(const struct nml_root *root, const struct nml_service *service,
                       struct nml_undone *undone, struct nml_error *error)
{
    struct nml_strings paths = {0};
    int rc = nml_moves_list(root, 0, &paths);

    NML_FOR_EACH (path, paths) {
        struct nml_moves moves = {0};
        struct nml_error ignored;

        /* One from before the last boot, or one that a guard has just removed, is of no use. */
        if (nml_moves_load(root, *path, &moves, &ignored) == 0 &&
            (!service || concerns(&moves, service))) {
            struct nml_undone one = {0};
            const int failure = nml_undo(root, &moves, &one, error);

            rc = failure < 0 ? failure : rc;
            undone->threads += one.threads;
            undone->yielded_threads += one.yielded_threads;
            undone->pages |= one.pages;
        }
        nml_moves_release(&moves);
    }
    nml_strings_release(&paths);
    return rc;
}
