/* The live backend's ways of timing what is too short for a window. Each fills timings->ns. */
#pragma once

#include "measure/runner/backend.h"

/*
 * The latency of each of the buffer's first chunks. Each chunk must contain its own windowed chain.
 * It is flushed first, and followed for less than a lap, so no load hits a cache.
 */
int nml_time_chunks(int cpu, struct nml_timings *timings, struct nml_error *error);

/*
 * One load from each of some flushed lines spread over the buffer, less the timer's cost. Every
 * call takes the same lines.
 */
int nml_time_lines(int cpu, struct nml_timings *timings, struct nml_error *error);

#define NML_MOST_PING_PONGS 16

/*
 * Half the round-trip time of a compare-and-swap between two CPUs. Each sample uses lines of 16
 * different pages. The buffer is at least a chunk, or NULL for any memory. If a thread lost its
 * CPU, the sample is negated rather than dropped, so that there is always a value.
 */
int nml_ping_pong(int cpu_a, int cpu_b, struct nml_timings *timings, struct nml_error *error);

/*
 * The latency of loading lines that the writer has just read or modified. The buffer is a chunk
 * with a windowed chain. There are at most NML_MOST_PING_PONGS samples, negated as above.
 */
int nml_time_transfers(int writer, int reader, bool modified, struct nml_timings *timings,
                       struct nml_error *error);

/* The rate of the time-stamp counter on x86; elsewhere the core's clock just now. */
double nml_base_clock_ghz(void);

/* -EIO if the sum that arrives is wrong; -EINTR or -ETIME if the limits cut it short. */
int nml_run_pipeline(struct nml_pipeline_run *run, struct nml_error *error);

/* Simulates a program's work: dependent steps that touch no memory. */
static inline uint64_t nml_do_work(uint64_t state, size_t steps)
{
    for (size_t i = 0; i < steps; i++) {
        state *= state;
        __asm__ __volatile__("" : "+r"(state));
    }
    return state;
}

/* Measures elapsed time, and whether the calling thread lost its CPU during it. */
struct nml_stopwatch {
    int64_t cpu_ns;
    int64_t start_ns;
};

static inline struct nml_stopwatch nml_stopwatch_start(void)
{
    const int64_t cpu_ns = nml_thread_cpu_ns();

    return (struct nml_stopwatch){cpu_ns, nml_now_ns()};
}

/* Returns the time since the start, and whether the thread had its CPU for all but 2 % of it. */
static inline int64_t nml_stopwatch_read(struct nml_stopwatch watch, bool *clean)
{
    const int64_t now_ns = nml_now_ns();
    const int64_t elapsed_ns = NML_MAX(now_ns - watch.start_ns, 1);

    *clean = 50 * (nml_thread_cpu_ns() - watch.cpu_ns) >= 49 * elapsed_ns;
    return elapsed_ns;
}
