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
    /* Slow, with no visible cause. */
    UNEXPLAINED,
    FAULT_COUNT,
};

/* A measured host with 2 sockets, 8 nodes and 16 channels. The seed decides its noise. */
struct nml_snapshot *fleet_host_new(const char *name, uint64_t seed, enum fault fault);

/* Adds core-to-core latencies between this many CPUs, numbered 0, step, 2 * step and so on. */
void fleet_add_c2c(struct nml_snapshot *host, int cpus, int step, uint64_t seed);
