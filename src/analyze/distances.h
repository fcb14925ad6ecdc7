/* Firmware's distances, against the latencies that were measured. */
#pragma once

#include "model/host/machine.h"
#include "model/measurement.h"

#define NML_LOCAL_DISTANCE 10

/* The cells that firmware puts at one distance, as multiples of their row's local latency. */
struct nml_distance_class {
    int64_t distance;
    double least_ratio;
    double most_ratio;
};

/* Advances to the next larger distance with reliable cells. Start with NML_LOCAL_DISTANCE. */
bool nml_next_distance_class(const struct nml_machine *machine,
                             const struct nml_measurement *latency,
                             struct nml_distance_class *class);
