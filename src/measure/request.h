/* What the user asks of the experiments. */
#pragma once

#include "measure/kernels/stream.h"
#include "plan/chains.h"

#define NML_SMALLEST_BUFFER_BYTES 4096

struct nml_queue_request {
    /* Unknown selects both models, or both rings. */
    enum nml_queue_model model;
    enum nml_ring_kind ring;
    /* For stages and items, NML_UNKNOWN selects the default. */
    int stages;
    int64_t items;
    int64_t work_ns;
    /* If it has no CPUs, one chain is run for each distance between CPUs that the machine has. */
    struct nml_stages chain;
};

/* A group of load threads with the same traffic and the same memory nodes. */
struct nml_load_team {
    struct nml_idset cpus;
    enum nml_traffic traffic;
    bool shuffled;
    /* second_percent of the traffic goes to the second node, and the rest to the first. */
    int nodes[2];
    int second_percent;
    int64_t thread_bytes;
};

struct nml_load_request {
    /* Cycles to wait after each KiB. If empty, the experiment uses its defaults. */
    NML_LIST(size_t) delays;
    /* If empty, every core loads its local memory. */
    NML_LIST(struct nml_load_team) teams;
    /* The CPU whose latency is timed, and its memory; NML_UNKNOWN leaves them to the runner. */
    int probe_cpu;
    int probe_node;
    /* Measure only the load's bandwidth, and no latency. */
    bool alone;
};

/* lmbench's way of chasing pointers; see stride_chain.h. */
struct nml_stride_request {
    bool thrash;
    int repetitions;
    int64_t warmup_ns;
};

/* A value for `threads`: one thread on every CPU, SMT siblings included. */
#define NML_EVERY_CPU INT_MAX

struct nml_request {
    /* For nml_measure_one. */
    enum nml_measurement_kind kind;
    /* An unknown set stands for all that this process may use. */
    struct nml_idset cpus;
    struct nml_idset cpu_nodes;
    struct nml_idset memory_nodes;
    /* For these, NML_UNKNOWN leaves the choice to the runner. */
    int64_t size_bytes;
    /* Replaces size_bytes in bandwidth tests: the size of each thread's read or write buffer. */
    int64_t thread_bytes;
    int64_t stride_bytes;
    int64_t window_bytes;
    /* Reserved huge pages of this size, in place of transparent ones. */
    int64_t reserved_page_bytes;
    int64_t budget_ns;
    /* The time to sample each point, or the minimum number of loads (0: each line once). */
    int64_t point_ns;
    int64_t point_loads;
    int threads;
    enum nml_pattern pattern;
    enum nml_traffic traffic;
    enum nml_pages pages;
    /* Saturate memory even while other work is running. */
    bool force;
    /* Every pair of CPUs, in place of a sample. */
    bool all_pairs;
    /* In the latency matrix, a row for each CPU. */
    bool row_per_cpu;
    /* Leave the write-only mix out, as MLC does. */
    bool without_writes;
    /* The name of the one set of kernels to use, or NULL. */
    const char *kernels;
    /* The option that sets the buffer size, for advice in error messages. */
    const char *size_option;
    struct nml_queue_request queue;
    struct nml_load_request load;
    struct nml_stride_request stride;
};

/* How many buffers of thread_bytes a thread needs: one, or one to read and one to write. */
static inline int nml_buffers_per_thread(enum nml_traffic traffic)
{
    return nml_traffic_shape_of(traffic).arrays > 1 ? 2 : 1;
}

static inline struct nml_request nml_request_default(void)
{
    return (struct nml_request){
        .cpus.unknown = true,
        .cpu_nodes.unknown = true,
        .memory_nodes.unknown = true,
        .size_bytes = NML_UNKNOWN,
        .thread_bytes = NML_UNKNOWN,
        .stride_bytes = NML_UNKNOWN,
        .window_bytes = NML_UNKNOWN,
        .reserved_page_bytes = NML_UNKNOWN,
        .budget_ns = NML_UNKNOWN,
        .point_ns = NML_UNKNOWN,
        .point_loads = NML_UNKNOWN,
        .load = {.probe_cpu = NML_UNKNOWN, .probe_node = NML_UNKNOWN},
        .threads = NML_UNKNOWN,
        .pattern = NML_PATTERN_WINDOWED,
        .traffic = NML_TRAFFIC_READ,
        .pages = NML_PAGES_HUGE,
        .size_option = "--size",
        .queue = {.stages = NML_UNKNOWN, .items = NML_UNKNOWN},
    };
}
