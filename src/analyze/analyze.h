/* What a measurement's points mean. */
#pragma once

#include "model/host/machine.h"
#include "model/measurement.h"

/* Gives a sorted measurement its plateaus, classes, modes, clusters or knee, unless it has them. */
int nml_analyze(const struct nml_machine *machine, struct nml_measurement *measurement);

/* The steps of nml_analyze. Each ignores disturbed points. */

/* The undisturbed values in rising order, to be freed. NULL: no memory. */
double *nml_sorted_values(const struct nml_measurement *measurement, size_t *count);

/* Groups the CPUs by their memory latency, fastest first. */
int nml_find_classes(struct nml_measurement *by_cpu);

/* Finds the peaks of a latency distribution; none if the timer is too coarse. */
int nml_find_modes(struct nml_measurement *distribution);

/* The groups of CPUs that core-to-core latency shows to be close; none if there are no groups. */
int nml_find_clusters(struct nml_measurement *c2c);

void nml_find_load_knee(struct nml_measurement *loaded);
void nml_find_scaling_knees(struct nml_measurement *scaling);

/* Marks the points of a STREAM run as undersized if its arrays were. */
void nml_find_small_arrays(const struct nml_machine *machine, struct nml_measurement *mix);

/* A timer with a worse resolution cannot separate local from remote latency. */
#define NML_COARSEST_TIMER_NS 25
