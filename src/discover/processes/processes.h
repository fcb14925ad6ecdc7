/* The processes of this host. */
#pragma once

#include "discover/processes/services.h"
#include "model/snapshot.h"

/* Its name and threads, without waiting. Whatever the result, process must be released. */
int nml_read_process(const struct nml_root *root, int pid, struct nml_process *process,
                     struct nml_error *error);

/* Replaces its pages, memory policy and pinned bytes. They stay unknown without permission. */
int nml_read_pages(const struct nml_root *root, struct nml_process *process);

/* Adds the devices behind the files and sockets of pids. direct_only: only RDMA devices and GPUs.
 */
int nml_read_uses(const struct nml_root *root, const int *pids, size_t count, bool direct_only,
                  struct nml_process *process);

/*
 * Watches a target for a moment, with all of the above. A PID becomes the snapshot's one process,
 * and its service, if it has one, the first of the services. Any other target becomes that service.
 */
int nml_inspect_target(const struct nml_root *root, const struct nml_selector *target,
                       struct nml_snapshot *snapshot, struct nml_error *error);

enum nml_survey {
    /* No waiting: only the pinned processes that have an RDMA device or a GPU open. */
    NML_SURVEY_INSTANT,
    /* Those, and the busy ones. */
    NML_SURVEY_BUSY,
    /* Those, and idle ones to fill the list. */
    NML_SURVEY_FULL,
};

/* Adds such processes and services, busiest first, without their idle and unpinned threads. */
int nml_survey_processes(const struct nml_root *root, enum nml_survey survey,
                         struct nml_snapshot *snapshot);

enum nml_hidden_processes nml_find_hidden_processes(const struct nml_root *root);

/* Fills load.pinned_cpus with the CPUs that are reserved or pinned to. `except` is a pid, or 0. */
int nml_read_pinned_cpus(const struct nml_root *root, int except, struct nml_snapshot *snapshot);
