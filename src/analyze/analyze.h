/* What a measurement's points mean. */
#pragma once

#include "model/host/machine.h"
#include "model/measurement.h"

/* Gives a sorted measurement its plateaus, classes, modes, clusters or knee, unless it has them. */
int nml_analyze(const struct nml_machine *machine, struct nml_measurement *measurement);

/* Its steps. Each passes over the points that are disturbed. */

/* The undisturbed values in rising order, to be freed. NULL: no memory. */
double *nml_sorted_values(const struct nml_measurement *measurement, size_t *count);

/* The CPUs of a latency-by-cpu, grouped by their latency, fastest first. */
int nml_find_classes(struct nml_measurement *by_cpu);

/* The peaks of a latency-distribution; none if the timer is too coarse to tell. */
int nml_find_modes(struct nml_measurement *distribution);

/* The groups of CPUs that a c2c's figures alone show to be close; none if it shows no such order.
 */
int nml_find_clusters(struct nml_measurement *c2c);

void nml_find_load_knee(struct nml_measurement *loaded);
void nml_find_scaling_knees(struct nml_measurement *scaling);

/* Steps larger than this would blur latencies that are a socket apart. */
#define NML_COARSEST_TIMER_NS 25
