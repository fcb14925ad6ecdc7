/*
 * Detects that a hypervisor moved a vCPU to another L3 while a point was measured, which changes
 * the result of threads that work together. Only the latency between two vCPUs shows such a move.
 */
#pragma once

#include "measure/runner/runner.h"

struct nml_drift {
    /* NML_UNKNOWN when there is nothing to watch: one thread, or no virtual machine. */
    int cpu_a;
    int cpu_b;
    /* NaN until one check has been undisturbed. */
    double least_ns;
    double most_ns;
};

/* Makes the first check, between the first two of the CPUs. */
struct nml_drift nml_drift_begin(struct nml_runner *runner, const struct nml_idset *cpus);

void nml_drift_check(struct nml_runner *runner, struct nml_drift *drift);

/* Counts the median of samples that the caller already has as one check. Reorders ns. */
void nml_drift_note(struct nml_drift *drift, double *ns, size_t count);

bool nml_drift_happened(const struct nml_drift *drift);

void nml_drift_mark(const struct nml_drift *drift, struct nml_point *point);

/* Moves the timings whose threads kept their CPUs to the front, and returns their number. */
size_t nml_keep_clean(double *ns, size_t count);
