/* Turns a workload into one point: the median of short samples. rounds.h pools several such. */
#pragma once

#include "measure/runner/runner.h"

/* A point with fewer clean samples is disturbed. */
#define NML_LEAST_CLEAN_SAMPLES 5

struct nml_sampling {
    int64_t window_ns;
    /* For each round. A budget can shorten it, and the request can set another. */
    int64_t visit_ns;
};

/* Initializes point with the result: nanoseconds per load, or else work per nanosecond. */
int nml_sample_point(struct nml_runner *runner, const struct nml_idset *cpus,
                     const struct nml_workload *workload, const struct nml_sampling *sampling,
                     struct nml_point *point);

/* Initializes point from samples that the caller took. There must be at least one. */
void nml_point_of_samples(double *clean, size_t clean_count, struct nml_point *point);
