/* What a request leaves to its environment: the rank, the ranks' CPUs and the visible GPUs. */
#pragma once

#include "place/place.h"

struct nml_settled {
    struct nml_plan_request plan;
    /* NML_UNKNOWN for all. */
    int instance;
    /* What plan.gpus points to. The items are the caller's to free. */
    struct nml_ids gpus;
    /* For the message if there is no such instance. Each may be NULL. */
    const char *rank_variable;
    const char *gpu_variable;
};

/* It may widen the snapshot's allowed CPUs. `binds` turns a doubt about the GPU into an error. */
int nml_settle_request(struct nml_snapshot *snapshot, const struct nml_place_request *request,
                       bool binds, struct nml_settled *settled, struct nml_error *error);
