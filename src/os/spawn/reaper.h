/*
 * The process between numalens and a program. It inherits every orphan that the program leaves, so
 * it can end them all, including daemons, and even if numalens itself is killed.
 */
#pragma once

#include "base/error.h"
#include "base/string.h"

struct nml_launch {
    char *const *words;
    /* Runs in the new process just before exec, to bind it; may be NULL. Below 0 is failure. */
    int (*prepare)(const void *context, struct nml_error *error);
    const void *context;
    /* Whether its standard output is read along with its standard error, or dropped. */
    bool reads_output;
};

/* What the reaper writes to its pipe, in one piece, before it exits. */
struct nml_outcome {
    /* Below 0 if the program could not be started; then the error says why. */
    int rc;
    struct nml_error error;
    int wait_status;
    int64_t start_ns;
    int64_t end_ns;
    /* Processes that could not be killed: another user's, or stuck in the kernel. */
    int survivors;
    /* The name of one that was still running when the program ended; empty if none was. */
    struct nml_phrase killed;
};

/* To be called after fork(), with all signals blocked. SIGTERM makes it end the program. */
_Noreturn void nml_reaper_run(const struct nml_launch *launch, int parent, int output, int report);
