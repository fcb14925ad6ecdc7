/* A program's own signs of progress: queue indices that rise, and bytes read and written. */
#pragma once

#include "workload/sharing/windows.h"

struct nml_sign {
    /* An index into the groups. */
    size_t group;
    int thread;
    /* Of a rising word; 0 for the thread's reads and writes. */
    uint64_t address;
    int64_t reading;
};

struct nml_group_gauge {
    /* Unknown if the group shows no sign. */
    enum nml_sign_kind kind;
    /* While it was watched. */
    double usual_per_second;
};

/* Starts as {0}. */
struct nml_progress {
    NML_LIST(struct nml_sign) signs;
    /* One for each group. */
    NML_LIST(struct nml_group_gauge) gauges;
    int64_t read_at_ns;
};

struct nml_io {
    int64_t at_ns;
    /* Both are NML_UNKNOWN if the kernel does not say. */
    int64_t bytes;
    int64_t calls;
};

struct nml_io nml_read_io(const struct nml_root *root, int thread);

/* io_before has an entry for each of the evidence's threads, from when the windows were opened. */
int nml_find_signs(const struct nml_evidence *evidence, const struct nml_windows *windows,
                   const struct nml_io *io_before, const struct nml_sharing *sharing,
                   struct nml_progress *progress);

/*
 * Gives each group's rate since the last call, as a multiple of its usual one. It is NaN for a
 * group without a sign, or one whose sign is gone or went back.
 */
void nml_read_progress(const struct nml_root *root, struct nml_progress *progress, double *rates);

void nml_progress_release(struct nml_progress *progress);
