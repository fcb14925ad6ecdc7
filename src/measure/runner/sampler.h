/* Turns a workload into one point: short samples, until their median is stable or time is up. */
#pragma once

#include "measure/runner/runner.h"

/* A point with fewer clean samples is disturbed. */
#define NML_LEAST_CLEAN_SAMPLES 5

struct nml_sampling {
    int64_t window_ns;
    /* Machines drift, so even a stable median is sampled for least_ns. A budget overrides both. */
    int64_t least_ns;
    int64_t most_ns;
};

/* Initializes point with the result: nanoseconds per load, or else work per nanosecond. */
int nml_sample_point(struct nml_runner *runner, const struct nml_idset *cpus,
                     const struct nml_workload *workload, const struct nml_sampling *sampling,
                     struct nml_point *point);

/* Initializes point from samples that the caller took. There must be at least one. */
void nml_point_of_samples(double *clean, size_t clean_count, struct nml_point *point);
