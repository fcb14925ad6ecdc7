/* A plan in another tool's syntax. */
#pragma once

#include "base/error.h"
#include "plan/plan.h"

enum nml_plan_syntax {
    NML_AS_TEXT,
    NML_AS_CPULIST,
    NML_AS_TASKSET,
    NML_AS_NUMACTL,
    NML_AS_SYSTEMD,
    NML_AS_DOCKER,
    NML_AS_OMP,
    NML_AS_LIBVIRT,
    NML_AS_SLURM,
    NML_AS_RANKFILE,
};

extern const struct nml_names nml_plan_syntax_names;

struct nml_export {
    const struct nml_snapshot *snapshot;
    /* What the snapshot's plan was made for. */
    const struct nml_plan_request *request;
    struct nml_text *out;
    /* Receives what the syntax cannot express. */
    struct nml_strings *warnings;
    /* That of the tool's process; empty if it is unknown. */
    struct nml_idset cpuset;
};

int nml_export_plan(const struct nml_export *export, enum nml_plan_syntax syntax,
                    struct nml_error *error);

/* The rest is for the writers. */
void nml_export_set(const struct nml_export *export, const char *before,
                    const struct nml_idset *set, const char *after);
void nml_export_warn(const struct nml_export *export, const char *warning);

void nml_export_libvirt(const struct nml_export *export, const struct nml_instance *instance);

/* Fills `order` with the first CPU of each core, as hwloc numbers cores. Returns how many. */
int nml_order_cores(const struct nml_machine *machine, int order[NML_MAX_CPUS]);
