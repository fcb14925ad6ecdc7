/* Watches a process, with its threads and descendants, and counts where its cache lines come from.
 */
#pragma once

#include "measure/runner/backend.h"
#include "workload/fill_events.h"
#include "workload/footprint.h"

struct nml_fills_request {
    int pid;
    /* What our own child has yet to exec; NULL for any running process. */
    char *const *words;
    /* Called once the counters are ready; may be NULL. A failure ends the watch. */
    int (*release)(void *context);
    void *context;
    struct nml_fill_events events;
    /* The watch ends with the process, which is not reaped, or with these. */
    struct nml_limits limits;
};

/* Adds a measurement. Without hardware counters it has no points, and its conditions say why. */
int nml_watch_fills(struct nml_snapshot *snapshot, const struct nml_fills_request *request,
                    struct nml_error *error);
