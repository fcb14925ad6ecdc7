/* sos copies only 64 CPUs' directories of sysfs. They are a sample, and lscpu lists the rest. */
#pragma once

#include "model/snapshot.h"

/* What all the described cores have in common. The rest is unknown. */
struct nml_cpu_sample {
    /* False if sysfs describes every CPU, or none. */
    bool is_partial;
    enum nml_core_kind kind;
    int64_t l1d_bytes;
    int64_t l2_bytes;
    int64_t l3_bytes;
};

/* If CPUs are missing, this makes the cores and L3 groups unknown, for another source to list. */
struct nml_cpu_sample nml_take_cpu_sample(struct nml_machine *machine);

/* Gives the sample's sizes and frequency settings to the whole machine. */
int nml_extend_cpu_sample(const struct nml_cpu_sample *sample, struct nml_snapshot *snapshot);
