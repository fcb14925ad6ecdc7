/* Reads this host's topology, devices and settings. */
#pragma once

#include "model/snapshot.h"

/* How much to read. Starting a program must not wait for thousands of interrupts to be read. */
enum nml_depth {
    NML_DEPTH_CPUS,
    NML_DEPTH_DEVICES,
    NML_DEPTH_ALL,
};

int nml_discover_live(enum nml_depth depth, struct nml_snapshot *snapshot, struct nml_error *error);
