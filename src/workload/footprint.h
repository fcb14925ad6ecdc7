/* Memory, page faults and migrations of a process and its descendants, sampled from /proc. */
#pragma once

#include "model/snapshot.h"
#include "os/tasks.h"

struct nml_thread_migrations {
    int thread;
    int64_t first;
    int64_t last;
};

/* The caller sets the first three members, and zeroes the rest. */
struct nml_footprint {
    int pid;
    /* The process was already running, so it has its own pages from the first sample on. */
    bool attached;
    bool counts_migrations;
    int samples;
    int64_t first_faults;
    int64_t last_faults;
    int64_t most_bytes;
    double remote_share;
    NML_LIST(struct nml_thread_migrations) moves;
};

int nml_footprint_sample(struct nml_footprint *footprint, const struct nml_root *root,
                         const struct nml_machine *machine);

/* Sets the members of usage that are still unknown. */
void nml_footprint_report(const struct nml_footprint *footprint, struct nml_usage *usage);

void nml_footprint_release(struct nml_footprint *footprint);
