/* Made-up hosts of a fleet, with the noise of real ones. */
#pragma once

#include "support/server.h"

enum fault {
    HEALTHY,
    HALF_THE_CHANNELS,
    ONE_DIMM_MISSING,
    SLOW_DIMMS,
    NUMA_OFF,
    POWERSAVE,
    /* Slow, with nothing to show for it. */
    MYSTERY,
    FAULT_COUNT,
};

/* As the main job leaves it, on two sockets with 8 nodes and 16 channels. The seed is the noise's.
 */
struct nml_snapshot *fleet_host_new(const char *name, uint64_t seed, enum fault fault);

/* The pairs of the first so many CPUs, a step apart. */
void fleet_add_c2c(struct nml_snapshot *host, int cpus, int step, uint64_t seed);
