/* Pinned threads that work, or are timed, together. The caller's own affinity is never changed. */
#pragma once

#include "measure/runner/backend.h"

/* These two end at once if the lookout, which may be NULL, wants the memory back. */
int nml_team_work(const struct nml_idset *cpus, const struct nml_setup_job *setup,
                  const struct nml_limits *limits, struct nml_lookout *lookout,
                  struct nml_error *error);

int nml_team_sample(const struct nml_idset *cpus, const struct nml_workload *workload,
                    struct nml_batch *batch, struct nml_lookout *lookout, struct nml_error *error);

/* Runs job on each CPU, numbering the threads from 0; they begin together. */
int nml_team_run(const struct nml_idset *cpus, void (*job)(void *state, size_t thread), void *state,
                 struct nml_error *error);
