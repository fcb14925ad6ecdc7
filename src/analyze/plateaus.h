/* Reads the levels of the memory hierarchy off a sweep. */
#pragma once

#include "model/host/machine.h"
#include "model/measurement.h"

/* What the system claims: each CPU's L1d and L2, and the L3 of all; 0 where absent or unknown. */
struct nml_cache_sizes {
    int64_t bytes[3];
};

struct nml_cache_sizes nml_cache_sizes_of(const struct nml_machine *machine,
                                          const struct nml_idset *cpus);

/*
 * Replaces a sorted sweep's plateaus. The figures decide where the flat stretches are; the
 * claimed sizes only name them, so a cache that a virtual machine merely claims gets no plateau.
 */
int nml_find_plateaus(struct nml_measurement *sweep, const struct nml_cache_sizes *caches);
