/* Memory, page faults and migrations of a target, sampled from /proc. */
#pragma once

#include "discover/processes/services.h"
#include "model/snapshot.h"

struct nml_thread_migrations {
    int thread;
    int64_t first;
    int64_t last;
};

/* The caller sets the first three members, and zeroes the rest. */
struct nml_footprint {
    struct nml_selector target;
    /* The target was already running, so it has its own pages from the first sample on. */
    bool attached;
    bool counts_migrations;
    struct nml_census census;
    /* The processes that it had when last found. */
    struct nml_service service;
    int samples;
    int64_t first_faults;
    int64_t last_faults;
    int64_t most_bytes;
    double remote_share;
    NML_LIST(struct nml_thread_migrations) moves;
};

/* Finds the target's processes again. If it fails, there are none. */
int nml_footprint_find(struct nml_footprint *footprint, const struct nml_root *root,
                       struct nml_error *error);

int nml_footprint_sample(struct nml_footprint *footprint, const struct nml_root *root,
                         const struct nml_machine *machine);

/* Sets the members of usage that are still unknown. */
void nml_footprint_report(const struct nml_footprint *footprint, struct nml_usage *usage);

void nml_footprint_release(struct nml_footprint *footprint);
