/* Moves the threads of a running process or service. */
#pragma once

#include "place/moves.h"

struct nml_pin_request {
    /* A shell pattern for the names of the threads to move; NULL for all. */
    const char *match;
    /* One CPU for each thread. */
    bool each;
    /* Each thread keeps those of its own CPUs that are among the given ones, if it has any. */
    bool narrow;
    bool dry_run;
    /* Keep the record in memory only. Otherwise no thread moves before it is in a file. */
    bool unsaved;
    /* Called just before the first thread moves. May be NULL. */
    void (*before_moving)(void);
};

bool nml_thread_matches(const struct nml_pin_request *request, const char *name);

/*
 * Binds the threads, including those that start meanwhile, and brings the service's members up to
 * date. They replace the threads in moves, whose file and pages are kept. On failure all are put
 * back; moves then has no threads, unless some could not be.
 */
int nml_pin(const struct nml_root *root, const struct nml_pin_request *request,
            struct nml_service *service, const struct nml_idset *cpus, struct nml_moves *moves,
            struct nml_error *error);
