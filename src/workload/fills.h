/* Counts where the cache lines of a target come from. */
#pragma once

#include "measure/runner/backend.h"
#include "workload/fill_events.h"
#include "workload/footprint.h"

struct nml_fills_request {
    /* A bare PID stands for its tree. */
    struct nml_selector target;
    /* The command that our paused child will run; NULL for a process that is already running. */
    char *const *words;
    /* Called once the counters are ready; may be NULL. A failure ends the watch. */
    int (*release)(void *context);
    void *context;
    struct nml_fill_events events;
    /* Counting ends at these limits, or when the target ends. A tree's root is not reaped. */
    struct nml_limits limits;
};

/* Adds a measurement. Without hardware counters it has no points, and its conditions say why. */
int nml_watch_fills(struct nml_snapshot *snapshot, const struct nml_fills_request *request,
                    struct nml_error *error);
