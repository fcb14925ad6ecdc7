#pragma once

#include "model/snapshot.h"

/* The last step for every source: sorts, counts, and warns if the topology is inconsistent. */
int nml_discovery_finish(struct nml_snapshot *snapshot);

/* Adds a warning that ends with the whole list of the CPUs, unless there are none. */
int nml_warn_about_cpus(struct nml_snapshot *snapshot, const char *problem,
                        const struct nml_idset *cpus);
