/* The experiments. Each adds one measurement to the runner's snapshot; see nml_runner_finish. */
#pragma once

#include "measure/runner/runner.h"

typedef int nml_experiment(struct nml_runner *runner);

/* The experiment of the request's kind, in rounds. */
nml_experiment nml_measure_one;

/* The name of a kind in messages, such as "latency sweep". It reads well after "the". */
const char *nml_experiment_title(enum nml_measurement_kind kind);

/* A latency sweep by lat_mem_rd's method. */
nml_experiment nml_measure_stride_sweep;

/* Sets of experiments. One that cannot run is skipped with a warning. */
nml_experiment nml_measure_quick_set;
nml_experiment nml_measure_full_set;
/* The full set, followed by the queue test. */
nml_experiment nml_measure_report_set;
