/*
 * A hypervisor may move a vCPU to another L3 in the middle of a point, which changes what threads
 * get together. Only the latency between two of them shows it.
 */
#pragma once

#include "measure/runner/runner.h"

struct nml_drift {
    /* NML_UNKNOWN when there is nothing to watch: one thread, or no virtual machine. */
    int cpu_a;
    int cpu_b;
    /* NaN until there has been an undisturbed look. */
    double least_ns;
    double most_ns;
};

/* Takes the first look, at the first two of the CPUs. */
struct nml_drift nml_drift_begin(struct nml_runner *runner, const struct nml_idset *cpus);

void nml_drift_look(struct nml_runner *runner, struct nml_drift *drift);

/* Counts the median of a batch that was taken anyway, as a look. Reorders ns. */
void nml_drift_note(struct nml_drift *drift, double *ns, size_t count);

bool nml_drift_happened(const struct nml_drift *drift);

void nml_drift_mark(const struct nml_drift *drift, struct nml_point *point);

/* Moves the timings that kept their CPUs to the front, and counts them. */
size_t nml_keep_clean(double *ns, size_t count);
