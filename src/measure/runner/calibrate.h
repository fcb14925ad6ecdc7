/* Which way of streaming is fastest depends on the core, and on how many cores share the memory. */
#pragma once

#include "measure/probes/traffic.h"
#include "measure/runner/sampler.h"

/*
 * Races the tunings on these CPUs for at most most_ns, and leaves the source with the winner. With
 * no time for a race, the plainest wins.
 */
int nml_calibrate(struct nml_runner *runner, const struct nml_idset *cpus,
                  struct nml_traffic_source *source, int64_t most_ns);

/* One point of an experiment whose points each deserve their own tuning. */
int nml_calibrate_and_sample(struct nml_runner *runner, const struct nml_idset *cpus,
                             struct nml_traffic_source *source, const struct nml_sampling *sampling,
                             struct nml_point *point);

/* Notes a source's traffic and tuning as the conditions of the runner's measurement. */
int nml_record_tuning(struct nml_runner *runner, const struct nml_traffic_source *source);
