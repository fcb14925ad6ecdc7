/* Takes a move back. */
#pragma once

#include "os/spawn/guard.h"
#include "place/moves.h"

/* Starts as {0}. */
struct nml_undone {
    size_t threads;
    /* Threads that could not be put back. */
    size_t stuck_threads;
    /* Threads that someone else has moved since, and that were left so. */
    size_t yielded_threads;
    /* The pages were sent to moves->home_node. */
    bool pages;
};

/* Gives a thread, which may be an heir, the old CPUs of one move. It checks nothing. */
int nml_take_back_move(const struct nml_moves *moves, const struct nml_move *move, int thread);

/*
 * Gives each thread its old CPUs; also those that have inherited the new ones since, in the same
 * processes or their descendants. An id that now belongs to another task is left alone.
 */
int nml_undo_threads(const struct nml_root *root, struct nml_moves *moves,
                     struct nml_undone *undone, struct nml_error *error);

/* The same, and then the pages if there is room. Once all is back, the record's file is removed. */
int nml_undo(const struct nml_root *root, struct nml_moves *moves, struct nml_undone *undone,
             struct nml_error *error);

/*
 * Starts a guard that undoes the saved record, unless that has been forgotten by then. The record
 * may be saved again afterwards.
 */
int nml_guard_moves(const struct nml_root *root, const struct nml_moves *moves,
                    struct nml_guard *guard, struct nml_error *error);

/* The same for all records that this process will save as NML_WHILE_OPTIMIZING. */
int nml_guard_optimizer(const struct nml_root *root, struct nml_guard *guard,
                        struct nml_error *error);
