/* Lock, plan, bind and move: the one way to place, for the program and the library. */
#pragma once

#include "place/pin.h"
#include "plan/plan.h"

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
    /* Receives what went wrong without failing the placement. May be NULL. */
    struct nml_strings *warnings;
};

struct nml_place_request nml_place_request_default(void);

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

/* Starts as {0}. */
struct nml_pin_result {
    struct nml_process before;
    /* After a failure: the threads that were moved and could not be put back. */
    struct nml_moves moves;
    /* The threads moved, but their pages could not; a warning says why. */
    bool migration_failed;
};

/*
 * Plans under the launch lock for a running process, near its memory and by its number of threads
 * unless the request says otherwise, and moves it. The process as it is afterwards is added to
 * snapshot->processes. Whatever it returns, the result must be released.
 */
int nml_place_process(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                      const struct nml_pin_request *pin, struct nml_pin_result *result,
                      struct nml_error *error);

void nml_pin_result_release(struct nml_pin_result *result);
