/* Moves a running process. */
#pragma once

#include "model/snapshot.h"
#include "os/root.h"

struct nml_pin_request {
    int pid;
    /* A shell pattern for the names of the threads to move; NULL for all. */
    const char *match;
    /* One CPU for each thread. */
    bool each;
    bool dry_run;
    /* Move the pages too (never in a dry run), and count them afterwards. */
    bool migrate;
    /* Count the pages afterwards even without migrating. */
    bool count_pages;
    /* Called just before the first thread moves. May be NULL. */
    void (*before_moving)(void);
};

struct nml_move {
    int thread;
    /* An index into the old sets. */
    size_t old_cpus;
    /* With `each`; NML_UNKNOWN for all of the instance's. */
    int cpu;
};

/* Starts as {0}. */
struct nml_moves {
    NML_LIST(struct nml_move) threads;
    NML_LIST(struct nml_idset) old_cpus;
};

bool nml_thread_matches(const struct nml_pin_request *request, const char *name);

/*
 * Binds the threads, including those that start meanwhile. On failure they are put back, and those
 * that cannot be put back remain in moves.
 */
int nml_pin(const struct nml_root *root, const struct nml_pin_request *request,
            const struct nml_idset *cpus, struct nml_moves *moves, struct nml_error *error);

/* Moves the pages that are on other nodes. Count them afterwards: the kernel skips some silently.
 */
int nml_migrate(const struct nml_process *process, const struct nml_idset *nodes,
                struct nml_error *error);

void nml_moves_release(struct nml_moves *moves);
