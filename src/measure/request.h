/* What the user asks of the experiments. */
#pragma once

#include "model/measurement.h"

#define NML_SMALLEST_BUFFER_BYTES 4096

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
    };
}
