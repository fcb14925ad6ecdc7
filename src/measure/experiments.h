/* The experiments. Each adds one measurement to the runner's snapshot; see nml_runner_finish. */
#pragma once

#include "measure/runner/runner.h"

typedef int nml_experiment(struct nml_runner *runner);

nml_experiment nml_measure_latency_matrix;
nml_experiment nml_measure_latency_sweep;
nml_experiment nml_measure_latency_by_cpu;
nml_experiment nml_measure_latency_distribution;
nml_experiment nml_measure_loaded_latency;
nml_experiment nml_measure_bandwidth_matrix;
nml_experiment nml_measure_bandwidth_mix;
nml_experiment nml_measure_bandwidth_scaling;
nml_experiment nml_measure_bandwidth_sweep;
nml_experiment nml_measure_c2c;
nml_experiment nml_measure_cache_transfer;
nml_experiment nml_measure_stride_sweep;
nml_experiment nml_measure_queue;

/* The doctor's sets. One that cannot be done becomes a warning, since a verdict needs none. */
nml_experiment nml_measure_quick_set;
nml_experiment nml_measure_full_set;
/* The full set, and the queues. */
nml_experiment nml_measure_report_set;
