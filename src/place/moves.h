/* The record of a move: what each thread had before. It is saved first, so that it outlives us. */
#pragma once

#include "base/units.h"
#include "discover/processes/services.h"

/* A pass over the threads reaches the parents of most new ones, so very few are needed. */
#define NML_MOST_PASSES 100
/* A child has its parent's CPUs from the start of a fork, but shows in /proc only at the end. */
#define NML_FORK_NS (20 * NML_MS)

/* The kernel reuses ids, so an id counts only together with a start time. */
struct nml_held {
    int id;
    int64_t start_ticks;
};

struct nml_move {
    struct nml_held process;
    struct nml_held thread;
    /* Indexes into the sets. */
    size_t old_cpus;
    size_t new_cpus;
    /* It could use its whole cpuset, and so would have followed a change of that. */
    bool was_unpinned;
};

enum nml_mover {
    NML_BY_PIN,
    /* The undo of these two leaves alone a thread that someone else has moved since. */
    NML_BY_OPTIMIZE,
    /* It is to last only as long as this process. */
    NML_WHILE_OPTIMIZING,
};

/* Starts as {0}. */
struct nml_moves {
    enum nml_mover mover;
    NML_LIST(struct nml_move) threads;
    NML_LIST(struct nml_idset) sets;
    /* A task that started from then on may have inherited the new CPUs. */
    int64_t since_ticks;
    /* The unit, cgroup or container that was moved, or NULL. Such a task may be an orphan in it. */
    enum nml_selector_kind group_kind;
    char *group;
    /* Pages were sent to these nodes, and go back to home_node. Empty if they are to stay. */
    struct nml_idset page_nodes;
    int home_node;
    /* NULL until it is saved. */
    char *path;
};

static inline struct nml_held nml_hold(const struct nml_service_member *member)
{
    return (struct nml_held){member->pid, member->task.start_ticks};
}

/* Whether that very process, or that thread of process `pid`, is still there. */
bool nml_process_lives(const struct nml_root *root, struct nml_held process);
bool nml_thread_lives(const struct nml_root *root, int pid, struct nml_held thread);

/* Finds the set among moves->sets, or adds it. */
int nml_moves_index(struct nml_moves *moves, const struct nml_idset *cpus, size_t *index);

/* Adds a move, with these as its new CPUs. */
int nml_moves_add(struct nml_moves *moves, struct nml_move move, const struct nml_idset *cpus);

/* Gives the thread the move's new CPUs, unless it has ended. */
int nml_make_move(const struct nml_root *root, const struct nml_moves *moves,
                  const struct nml_move *move, struct nml_error *error);

/* NULL if that thread is not in the record. */
const struct nml_move *nml_move_of(const struct nml_moves *moves, struct nml_held thread);

/*
 * The move that a later thread with these CPUs may have inherited from process `pid` or, with 0,
 * from any; or NULL. Its creator is unknown, so of several this is the one that confined it least.
 */
const struct nml_move *nml_move_passed_on(const struct nml_moves *moves, int pid,
                                          const struct nml_idset *cpus);

/*
 * Replaces the record's file, whole or not at all. The first call makes one in a directory of this
 * user's own, and removes the records there whose processes have all ended.
 */
int nml_moves_save(const struct nml_root *root, struct nml_moves *moves, struct nml_error *error);

/* -EINVAL unless it is a record of this host since its last boot. Release moves in any case. */
int nml_moves_load(const struct nml_root *root, const char *path, struct nml_moves *moves,
                   struct nml_error *error);

/* Adds this user's records of optimize: all, or with a pid those that last as long as that one. */
int nml_moves_list(const struct nml_root *root, int optimizer, struct nml_strings *paths);

/* Removes the file, once there is nothing to undo. */
void nml_moves_forget(struct nml_moves *moves);

void nml_moves_release(struct nml_moves *moves);
