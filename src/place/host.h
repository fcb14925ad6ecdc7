/* Planning on this host: what the pure planner needs to be told first. */
#pragma once

#include "plan/plan.h"

struct nml_host_options {
    /* The process that is to move, whose cpuset counts in place of ours; or 0. */
    int pid;
    /* Watch the CPUs for a moment, to keep clear of busy ones too. */
    bool sample_load;
    /* Give the same answer whatever is running. */
    bool ignore_pinned_cpus;
};

/* Adds to a snapshot of this host what the request's `near` stands for, and who holds which CPUs.
 */
int nml_prepare_host(struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                     const struct nml_host_options *options, struct nml_error *error);

/* Adds the measurements of a snapshot that was saved on this host. */
int nml_adopt_measurements(struct nml_snapshot *snapshot, const char *path,
                           struct nml_error *error);
