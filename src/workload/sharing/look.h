/* Watches running processes for about two seconds, and learns which threads share data. */
#pragma once

#include "discover/processes/services.h"
#include "model/snapshot.h"
#include "workload/sharing/progress.h"

/* Passes the time until then. An error, such as -EINTR, ends the look. */
struct nml_pause {
    int (*until)(void *context, int64_t deadline_ns);
    void *context;
};

/*
 * Replaces the snapshot's sharing and the load of its CPUs, and warns of what the kernel would not
 * show. -EACCES if the processes are another user's. Release progress in any case.
 */
int nml_look(const struct nml_root *root, const struct nml_service *service,
             const struct nml_pause *pause, struct nml_snapshot *snapshot,
             struct nml_progress *progress, struct nml_error *error);
