/*
 * The process that stands between numalens and a program. Whatever the program starts falls to the
 * reaper in the end, so it can end them all: also daemons, and also if numalens itself is killed.
 */
#pragma once

#include "base/error.h"
#include "base/string.h"

struct nml_launch {
    char *const *words;
    /* Runs in the new process just before exec, as to bind it; may be NULL. Below 0 is failure. */
    int (*prepare)(const void *context, struct nml_error *error);
    const void *context;
    /* Whether its standard output is read as its standard error is, or dropped. */
    bool reads_output;
};

/* What the reaper writes to its pipe, in one piece, when all is over. */
struct nml_outcome {
    /* Below 0 if the program could not be started; then the error says why. */
    int rc;
    struct nml_error error;
    int wait_status;
    int64_t start_ns;
    int64_t end_ns;
    /* Processes that could not be killed: another user's, or stuck in the kernel. */
    int survivors;
};

/* To be called after fork(), with all signals blocked. SIGTERM makes it end the program. */
_Noreturn void nml_reaper_run(const struct nml_launch *launch, int parent, int output, int report);
