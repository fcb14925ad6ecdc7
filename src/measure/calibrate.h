/* Which way of streaming is fastest depends on the core, and on how many cores share the memory. */
#pragma once

#include "measure/runner.h"
#include "measure/traffic.h"

/* Races the tunings on these CPUs. Even on failure, or with no time, best is a usable one. */
int nml_calibrate(struct nml_runner *runner, const struct nml_idset *cpus,
                  struct nml_traffic_source *source, struct nml_tuning *best);
