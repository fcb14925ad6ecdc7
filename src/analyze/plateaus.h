/* Finds the levels of the memory hierarchy in a sweep. */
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
 * Replaces a sorted sweep's plateaus. The measured values decide where the flat stretches are, and
 * the reported cache sizes only name them. So a cache that a virtual machine reports but does not
 * get has no plateau.
 */
int nml_find_plateaus(struct nml_measurement *sweep, const struct nml_cache_sizes *caches);
