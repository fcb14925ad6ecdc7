/* The experiments. Each adds one measurement to the runner's snapshot; see nml_runner_finish. */
#pragma once

#include "measure/runner/runner.h"

typedef int nml_experiment(struct nml_runner *runner);

/* NULL for a kind that the runner does not measure. */
nml_experiment *nml_experiment_of(enum nml_measurement_kind kind);

/* A latency-sweep by lat_mem_rd's method. */
nml_experiment nml_measure_stride_sweep;

/* Several in turn. One that cannot be done becomes a warning, since a verdict needs none. */
nml_experiment nml_measure_quick_set;
nml_experiment nml_measure_full_set;
/* The full set, and the queues. */
nml_experiment nml_measure_report_set;
