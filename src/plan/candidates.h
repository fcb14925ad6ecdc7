/* The placements that are worth trying for one program. */
#pragma once

#include "plan/plan.h"

struct nml_candidate {
    enum nml_arrangement arrangement;
    /* Only for NML_ON_NODE. */
    int node;
    /* Without CPUs for NML_UNPINNED. It owns nothing. */
    struct nml_instance place;
};

struct nml_candidates {
    struct nml_candidate *items;
    size_t count;
    bool unknown;
};

/* Adds the unpinned one first, and then each distinct placement that the request fits. */
int nml_list_candidates(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                        struct nml_candidates *candidates, struct nml_error *error);

/* The one instance of a plan, without its reason. */
int nml_plan_one(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                 struct nml_instance *place, struct nml_error *error);

/* "one-l3", "node 3" */
struct nml_phrase nml_arrangement_phrase(enum nml_arrangement arrangement, int node);
