/* What /proc tells of a process and its descendants, read now and then while they run. */
#pragma once

#include "model/snapshot.h"
#include "os/tasks.h"

struct nml_thread_moves {
    int thread;
    int64_t first;
    int64_t last;
};

/* Starts as {0}, but for the first three. */
struct nml_footprint {
    int pid;
    /* Whether it ran before, so that only what it adds counts. */
    bool attached;
    bool counts_migrations;
    int looks;
    int64_t first_faults;
    int64_t last_faults;
    int64_t most_bytes;
    double remote_share;
    NML_LIST(struct nml_thread_moves) moves;
};

int nml_footprint_look(struct nml_footprint *footprint, const struct nml_root *root,
                       const struct nml_machine *machine);

/* Fills what usage does not know yet. */
void nml_footprint_report(const struct nml_footprint *footprint, struct nml_usage *usage);

void nml_footprint_release(struct nml_footprint *footprint);
