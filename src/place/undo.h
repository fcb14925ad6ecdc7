/* Takes a move back. */
#pragma once

#include "place/moves.h"

/* Starts as {0}. */
struct nml_undone {
    size_t threads;
    /* Threads that could not be put back. */
    size_t stuck_threads;
    /* The pages were sent to moves->home_node. */
    bool pages;
};

/*
 * Gives each thread its old CPUs; also those that have inherited the new ones since, in the same
 * processes or their descendants. An id that now belongs to another task is left alone.
 */
int nml_undo_threads(const struct nml_root *root, struct nml_moves *moves,
                     struct nml_undone *undone, struct nml_error *error);

/* The same, and then the pages if there is room. Once all is back, the record's file is removed. */
int nml_undo(const struct nml_root *root, struct nml_moves *moves, struct nml_undone *undone,
             struct nml_error *error);

/* A process that undoes a saved record if we end without having done so, even by SIGKILL. */
struct nml_guard {
    int pid;
    int pipe;
};

/* For a program with one thread. The record may be saved again afterwards. */
int nml_guard_start(const struct nml_root *root, const struct nml_moves *moves,
                    struct nml_guard *guard, struct nml_error *error);

/* It undoes the record unless that was forgotten. Harmless on a zeroed guard. */
void nml_guard_stop(struct nml_guard *guard);
