/* What is behind the public header's opaque types. */
#pragma once

#include <numalens/numalens.h>

#include "plan/plan.h"

struct numalens_snapshot {
    struct nml_snapshot *document;
    bool live;
};

struct numalens_request {
    struct nml_plan_request request;
    char *near;
};

struct numalens_plan {
    struct nml_plan plan;
    /* A descriptor from nml_place_reserve, or negative. */
    int reservation;
    /* The process that made it. A forked child shares the reservation, and must not end it. */
    int owner_pid;
};

/* Returns 0 for any success. A failure becomes this thread's numalens_error(). error may be NULL.
 */
int nml_api_result(int rc, const struct nml_error *error);

/* The index-th lowest id of a set, or -1. */
int nml_api_id_at(const struct nml_idset *set, unsigned index);
