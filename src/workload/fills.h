/* Counts where the cache lines of a process, its threads and its descendants come from. */
#pragma once

#include "measure/runner/backend.h"
#include "workload/fill_events.h"
#include "workload/footprint.h"

struct nml_fills_request {
    int pid;
    /* The command that our paused child will run; NULL for a process that is already running. */
    char *const *words;
    /* Called once the counters are ready; may be NULL. A failure ends the watch. */
    int (*release)(void *context);
    void *context;
    struct nml_fill_events events;
    /* Counting ends at these limits, or when the process exits. The process is not reaped. */
    struct nml_limits limits;
};

/* Adds a measurement. Without hardware counters it has no points, and its conditions say why. */
int nml_watch_fills(struct nml_snapshot *snapshot, const struct nml_fills_request *request,
                    struct nml_error *error);
