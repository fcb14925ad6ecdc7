/* What the user asks of the experiments. */
#pragma once

#include "measure/kernels/stream.h"
#include "plan/chains.h"

#define NML_SMALLEST_BUFFER_BYTES 4096

struct nml_queue_request {
    /* Unknown: both. */
    enum nml_queue_model model;
    enum nml_ring_kind ring;
    /* For these two, NML_UNKNOWN is the default. */
    int stages;
    int64_t items;
    int64_t work_ns;
    /* Without CPUs: a chain for each distance that the machine has. */
    struct nml_stages chain;
};

/* Threads that load memory in one way. */
struct nml_load_team {
    struct nml_idset cpus;
    enum nml_traffic traffic;
    /* So many per cent of their traffic go to the second node, and the rest to the first. */
    int nodes[2];
    int second_percent;
    int64_t thread_bytes;
};

struct nml_load_request {
    /* Cycles to wait after each KiB. With none, each experiment has its own. */
    NML_LIST(size_t) delays;
    /* With none, every core loads its local memory. */
    NML_LIST(struct nml_load_team) teams;
    /* The CPU whose latency is timed, and its memory; NML_UNKNOWN leaves them to the runner. */
    int probe_cpu;
    int probe_node;
    /* Time no latency, only the load. */
    bool alone;
};

/* lmbench's way of chasing pointers; see stride_chain.h. */
struct nml_stride_request {
    bool thrash;
    int repetitions;
    int64_t warmup_ns;
};

/* For threads: SMT siblings too. */
#define NML_EVERY_CPU INT_MAX

struct nml_request {
    /* An unknown set stands for all that this process may use. */
    struct nml_idset cpus;
    struct nml_idset cpu_nodes;
    struct nml_idset memory_nodes;
    /* For these, NML_UNKNOWN leaves the choice to the runner. */
    int64_t size_bytes;
    /* In place of size_bytes, for traffic: what a thread reads, and as much again if it writes. */
    int64_t thread_bytes;
    int64_t stride_bytes;
    int64_t window_bytes;
    /* Reserved huge pages of this size, in place of transparent ones. */
    int64_t reserved_page_bytes;
    int64_t budget_ns;
    /* How long to sample each point, or how many loads to time at least; 0 loads is one lap. */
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
    /* The mixes that MLC has, which leave out pure writes. */
    bool without_writes;
    /* The name of the one set of kernels to use, or NULL. */
    const char *kernels;
    /* The option that sets the buffer size, for advice in error messages. */
    const char *size_option;
    struct nml_queue_request queue;
    struct nml_load_request load;
    struct nml_stride_request stride;
};

/* Of thread_bytes each: one to read and one to write, unless the traffic needs only one. */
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
