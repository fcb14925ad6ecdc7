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
};

/* Returns a failure after making it the calling thread's, and 0 for any success. error may be NULL.
 */
int nml_api_result(int rc, const struct nml_error *error);
