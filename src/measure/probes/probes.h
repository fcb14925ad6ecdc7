/* The live backend's ways of timing what is too short for a window. Each fills timings->ns. */
#pragma once

#include "measure/runner/backend.h"

/*
 * The latency of each of the buffer's first chunks, which must each hold a windowed chain of their
 * own. A chunk is flushed first, and followed for less than a lap, so no cache serves it.
 */
int nml_time_chunks(int cpu, struct nml_timings *timings, struct nml_error *error);

/*
 * One load from each of some flushed lines spread over the buffer, less the timer's cost. Every
 * call takes the same lines.
 */
int nml_time_lines(int cpu, struct nml_timings *timings, struct nml_error *error);

#define NML_MOST_PING_PONGS 16

/*
 * Half the time in which a compare-and-swap goes to the other CPU and back, each sample over lines
 * of 16 other pages. The buffer is at least a chunk, or NULL for any memory. A sample during which
 * a thread lost its CPU is negative, so that there is always some figure.
 */
int nml_ping_pong(int cpu_a, int cpu_b, struct nml_timings *timings, struct nml_error *error);

/*
 * What a load takes from lines that the writer has just read, or modified. The buffer is a chunk
 * with a windowed chain, and there are at most NML_MOST_PING_PONGS samples, marked as above.
 */
int nml_time_transfers(int writer, int reader, bool modified, struct nml_timings *timings,
                       struct nml_error *error);

/* The rate of the time-stamp counter on x86; elsewhere the core's clock just now. */
double nml_base_clock_ghz(void);

/* -EIO if the sum that arrives is wrong; -EINTR or -ETIME if the limits cut it short. */
int nml_run_pipeline(struct nml_pipeline_run *run, struct nml_error *error);

/* Stands for a program's work: steps that each wait for the last, and touch no memory. */
static inline uint64_t nml_do_work(uint64_t state, size_t steps)
{
    for (size_t i = 0; i < steps; i++) {
        state *= state;
        __asm__ __volatile__("" : "+r"(state));
    }
    return state;
}

/* Tells how much of a stretch of time the calling thread spent without its CPU. */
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
