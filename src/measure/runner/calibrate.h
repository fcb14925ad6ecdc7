/* Finds the fastest bandwidth kernel, which depends on the core and on how many share memory. */
#pragma once

#include "measure/probes/traffic.h"
#include "measure/runner/sampler.h"

#define NML_MOST_TUNINGS 17

/* Those worth trying for a source, the simplest first. Returns how many. */
size_t nml_list_tunings(const struct nml_request *request, const struct nml_traffic_source *source,
                        struct nml_tuning tunings[NML_MOST_TUNINGS]);

/*
 * Compares the tunings on these CPUs for at most most_ns, and sets the fastest in source. If there
 * is no time to compare them, sets the simplest. A later round reuses the first round's winner.
 */
int nml_calibrate(struct nml_runner *runner, const struct nml_idset *cpus,
                  struct nml_traffic_source *source, int64_t most_ns);

/* Calibrates briefly and then samples one point, for experiments that tune each point. */
int nml_calibrate_and_sample(struct nml_runner *runner, const struct nml_idset *cpus,
                             struct nml_traffic_source *source, const struct nml_sampling *sampling,
                             struct nml_point *point);

/* Records a source's traffic and tuning in the conditions of the runner's measurement. */
int nml_record_tuning(struct nml_runner *runner, const struct nml_traffic_source *source);
