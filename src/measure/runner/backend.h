/*
 * What the runner needs from a machine. The live backend is the real machine. Tests use a simulated
 * server with a virtual clock, so that they can run the experiments at any scale.
 */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "measure/probes/lookout.h"
#include "os/cpu.h"
#include "os/memory.h"
#include "os/pages.h"
#include "plan/chains.h"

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

/* Untimed work on a buffer. The threads divide it between them, chunk by chunk. */
struct nml_setup_job {
    void (*run)(const void *state, size_t from_byte, size_t to_byte);
    const void *state;
    size_t size_bytes;
};

enum nml_work {
    NML_WORK_LOADS,
    NML_WORK_BYTES,
    NML_WORK_CYCLES,
    /* Loads by one thread, while the others move bytes. */
    NML_WORK_LOADS_UNDER_LOAD,
};

/* Timed work, which every thread does until its time is up. */
struct nml_workload {
    /* Does some work in proportion to effort, and returns how much. Threads count from 0. */
    uint64_t (*step)(void *state, size_t thread, size_t effort);
    void *state;
    enum nml_work unit;
    /* NULL if it touches no memory. */
    const struct nml_mapping *buffer;
    /* Under load: the thread that measures latency, and the others' wait after each KiB. */
    size_t probe_thread;
    size_t delay_cycles;
};

struct nml_sample {
    /* Units of work per nanosecond, of all threads together. Never 0. */
    double rate;
    /* No thread lost its CPU. */
    bool clean;
    /* Under load, rate is that of the measuring thread, and this is the sum of the others. */
    double load_rate;
};

#define NML_MOST_SAMPLES_PER_BATCH 16

/* Consecutive samples. One extra window runs first, to warm up, and is not reported. */
struct nml_batch {
    int64_t window_ns;
    size_t count;
    struct nml_sample samples[NML_MOST_SAMPLES_PER_BATCH];
};

/* Latencies of operations that are too short to sample in windows. */
struct nml_timings {
    const struct nml_mapping *buffer;
    size_t count;
    /* Receives count latencies. If a thread lost its CPU, that value is negative, 0 or NaN. */
    double *ns;
    /* Set by time_lines: the timer's own cost, already subtracted, and its resolution. */
    double timer_cost_ns;
    double timer_step_ns;
};

/* A whole huge page, and so physically contiguous. */
#define NML_CHUNK_BYTES ((size_t)2 << 20)

#define NML_RING_BYTES ((size_t)512 << 10)

/* One run of the items 1 to N through a pipeline. */
struct nml_pipeline_run {
    const struct nml_stages *stages;
    enum nml_ring_kind ring;
    /* For the ring into each stage but the first: a page more than NML_RING_BYTES. */
    char *storage[NML_MOST_STAGES];
    uint64_t items;
    /* The steps of nml_do_work() that each stage spends on each item. */
    size_t work_steps;
    const struct nml_limits *limits;
    /* The results: the time, and whether every thread kept its CPU. */
    int64_t elapsed_ns;
    bool clean;
};

struct nml_backend {
    int64_t (*now_ns)(struct nml_backend *backend);
    int (*watch)(struct nml_backend *backend, int64_t window_ns, struct nml_activity *activity);
    struct nml_room (*room)(struct nml_backend *backend, int node);
    int (*map)(struct nml_backend *backend, size_t size_bytes, int node, enum nml_paging paging,
               struct nml_mapping *mapping);
    struct nml_residence (*locate)(struct nml_backend *backend, const struct nml_mapping *mapping);
    void (*unmap)(struct nml_backend *backend, struct nml_mapping *mapping);
    /* These two run one thread on each of the CPUs. */
    int (*work)(struct nml_backend *backend, const struct nml_idset *cpus,
                const struct nml_setup_job *job, const struct nml_limits *limits,
                struct nml_error *error);
    int (*sample)(struct nml_backend *backend, const struct nml_idset *cpus,
                  const struct nml_workload *workload, struct nml_batch *batch,
                  struct nml_error *error);
    /* These five are described in probes.h. */
    int (*time_chunks)(struct nml_backend *backend, int cpu, struct nml_timings *timings,
                       struct nml_error *error);
    int (*time_lines)(struct nml_backend *backend, int cpu, struct nml_timings *timings,
                      struct nml_error *error);
    int (*ping_pong)(struct nml_backend *backend, int cpu_a, int cpu_b, struct nml_timings *timings,
                     struct nml_error *error);
    int (*time_transfers)(struct nml_backend *backend, int writer, int reader, bool modified,
                          struct nml_timings *timings, struct nml_error *error);
    int (*run_pipeline)(struct nml_backend *backend, struct nml_pipeline_run *run,
                        struct nml_error *error);
};

struct nml_live_backend {
    struct nml_backend backend;
    struct nml_root root;
    struct nml_lookout lookout;
};

int nml_live_backend_open(struct nml_live_backend *live);
void nml_live_backend_close(struct nml_live_backend *live);
