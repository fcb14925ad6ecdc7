/* What the user asks of the experiments. */
#pragma once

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

struct nml_request {
    /* An unknown set stands for all that this process may use. */
    struct nml_idset cpus;
    struct nml_idset cpu_nodes;
    struct nml_idset memory_nodes;
    /* For these three, NML_UNKNOWN leaves the choice to the runner. */
    int64_t size_bytes;
    int64_t budget_ns;
    int threads;
    enum nml_pattern pattern;
    enum nml_traffic traffic;
    enum nml_pages pages;
    /* Saturate memory even while other work is running. */
    bool force;
    /* Every pair of CPUs, in place of a sample. */
    bool all_pairs;
    struct nml_queue_request queue;
};

static inline struct nml_request nml_request_default(void)
{
    return (struct nml_request){
        .cpus.unknown = true,
        .cpu_nodes.unknown = true,
        .memory_nodes.unknown = true,
        .size_bytes = NML_UNKNOWN,
        .budget_ns = NML_UNKNOWN,
        .threads = NML_UNKNOWN,
        .pattern = NML_PATTERN_WINDOWED,
        .traffic = NML_TRAFFIC_READ,
        .pages = NML_PAGES_HUGE,
        .queue = {.stages = NML_UNKNOWN, .items = NML_UNKNOWN},
    };
}
