/* The processes of this host. */
#pragma once

#include "discover/processes/services.h"
#include "model/snapshot.h"

/* Its name and threads, without waiting. Whatever the result, process must be released. */
int nml_read_process(const struct nml_root *root, int pid, struct nml_process *process,
                     struct nml_error *error);

/* Replaces its pages, memory policy and pinned bytes. They stay unknown without permission. */
int nml_read_pages(const struct nml_root *root, struct nml_process *process);

/* The same for the devices behind its files and sockets. direct_only: only RDMA devices and GPUs.
 */
int nml_read_uses(const struct nml_root *root, bool direct_only, struct nml_process *process);

/*
 * Watches processes for a moment, and makes them the snapshot's, with all of the above. Without
 * `thorough` it skips processes that are gone, and the pages of very large ones.
 */
int nml_watch_processes(const struct nml_root *root, const int *pids, size_t count, bool thorough,
                        struct nml_snapshot *snapshot, struct nml_error *error);

enum nml_survey {
    /* No waiting: only the pinned processes that have an RDMA device or a GPU open. */
    NML_SURVEY_INSTANT,
    /* Those, and the busy ones. */
    NML_SURVEY_BUSY,
    /* Those, and idle ones to fill the list. */
    NML_SURVEY_FULL,
};

/* Adds such processes, busiest first, each with only its busy threads or else its first. */
int nml_survey_processes(const struct nml_root *root, enum nml_survey survey,
                         struct nml_snapshot *snapshot);

/* Fills load.pinned_cpus with the CPUs that are reserved or pinned to. `except` is a pid, or 0. */
int nml_read_pinned_cpus(const struct nml_root *root, int except, struct nml_snapshot *snapshot);
