/* Lock, plan, bind and move: the one way to place, for the program and the library. */
#pragma once

#include "plan/plan.h"

/* As a request's instance: that of the rank which a launcher has given this process. */
#define NML_INSTANCE_OF_RANK INT_MAX

struct nml_place_request {
    struct nml_plan_request plan;
    /* Keep only this instance, and plan the same whatever is running; NML_UNKNOWN keeps all. */
    int instance;
    /* The snapshot is not of this host, so look at nothing here. */
    bool offline;
    /* Watch the CPUs for a moment, to avoid busy ones too. */
    bool sample_load;
    /* A saved run of this host, whose latencies replace firmware's distances; or NULL. */
    const char *measurements_path;
    /* The running process or service that the plan is for, or NULL. */
    const struct nml_process *moving;
    /* Receives what went wrong without failing the placement. May be NULL. */
    struct nml_strings *warnings;
};

struct nml_place_request nml_place_request_default(void);

/* Ignores an empty or repeated warning. */
void nml_place_warn(const struct nml_place_request *request, const char *warning);

/* Returns what to give to nml_unlock. A numbered instance does not wait for other launches.
 */
int nml_place_lock(const struct nml_place_request *request);

/* Only gives the snapshot what planning needs to know of this host. */
int nml_place_prepare(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      struct nml_error *error);

/* Prepares, and replaces snapshot->plan. It binds nothing. */
int nml_place_plan(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                   struct nml_error *error);

/*
 * For a caller that binds later. Plans into `plan` under the launch lock and reserves the CPUs, so
 * that other launches avoid them without having to wait. *reservation is a descriptor whose closing
 * ends that, or negative if there is none. Whatever it returns, the plan must be released.
 */
int nml_place_reserve(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      struct nml_plan *plan, int *reservation, struct nml_error *error);

/* Plans under the launch lock, and binds the calling thread's CPUs and memory policy. */
int nml_place_self(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                   struct nml_error *error);
