/*
 * All that the runner needs from a machine. The live rig is the real one; tests put a simulated
 * server with a virtual clock in its place, to run the experiments at any scale.
 */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "os/cpu.h"
#include "os/memory.h"
#include "os/pages.h"

/* When work must end early. */
struct nml_limits {
    /* May be NULL, and may be set by a signal handler. */
    const atomic_bool *stop;
    int64_t deadline_ns;
};

/* 0, -EINTR or -ETIME. */
static inline int nml_limits_check(const struct nml_limits *limits, int64_t now_ns)
{
    if (limits->stop && *limits->stop) {
        return -EINTR;
    }
    return now_ns >= limits->deadline_ns ? -ETIME : 0;
}

/* Untimed work over a buffer, which threads share out in pieces. */
struct nml_chore {
    void (*run)(const void *state, size_t from_byte, size_t to_byte);
    const void *state;
    size_t size_bytes;
};

enum nml_work {
    NML_WORK_LOADS,
    NML_WORK_BYTES,
    NML_WORK_CYCLES,
};

/* Timed work, which every thread does until its time is up. */
struct nml_workload {
    /* Does some work in proportion to effort, and returns how much. Threads count from 0. */
    uint64_t (*step)(void *state, size_t thread, size_t effort);
    void *state;
    enum nml_work unit;
    /* NULL if it touches no memory. */
    const struct nml_mapping *buffer;
};

struct nml_sample {
    /* Units of work per nanosecond, of all threads together. Never 0. */
    double rate;
    /* No thread lost its CPU. */
    bool clean;
};

#define NML_MOST_SAMPLES_PER_BATCH 16

/* Samples taken back to back, after one more window that warms up and is not reported. */
struct nml_batch {
    int64_t window_ns;
    size_t count;
    struct nml_sample samples[NML_MOST_SAMPLES_PER_BATCH];
};

struct nml_rig {
    int64_t (*now_ns)(struct nml_rig *rig);
    int (*watch)(struct nml_rig *rig, int64_t window_ns, struct nml_activity *activity);
    struct nml_room (*room)(struct nml_rig *rig, int node);
    int (*map)(struct nml_rig *rig, size_t size_bytes, int node, bool huge_pages,
               struct nml_mapping *mapping);
    struct nml_residence (*locate)(struct nml_rig *rig, const struct nml_mapping *mapping);
    void (*unmap)(struct nml_rig *rig, struct nml_mapping *mapping);
    /* These two run one thread on each of the CPUs. */
    int (*work)(struct nml_rig *rig, const struct nml_idset *cpus, const struct nml_chore *chore,
                const struct nml_limits *limits, struct nml_error *error);
    int (*sample)(struct nml_rig *rig, const struct nml_idset *cpus,
                  const struct nml_workload *workload, struct nml_batch *batch,
                  struct nml_error *error);
};

struct nml_live_rig {
    struct nml_rig rig;
    struct nml_root root;
};

int nml_live_rig_open(struct nml_live_rig *live);
void nml_live_rig_close(struct nml_live_rig *live);
