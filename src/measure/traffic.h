/*
 * Threads that stream through a buffer, each through its own slice.
 *
 * Bytes are counted as the program asks for them: each byte loaded once, each byte stored once.
 * The stores are non-temporal, so no hidden read goes with them.
 */
#pragma once

#include "measure/kernels/stream.h"
#include "measure/rig.h"

/* The least that a thread's slice can be. */
#define NML_LEAST_SLICE_BYTES 4096

struct nml_tuning {
    const struct nml_kernel_set *kernels;
    size_t streams;
    size_t prefetch_bytes;
};

struct nml_traffic_source {
    const struct nml_mapping *buffer;
    enum nml_traffic traffic;
    nml_stream_kernel *kernel;
    size_t threads;
    struct nml_lane *lanes;
};

/* Fills a buffer with doubles that neither a link nor a memory controller can compress. */
struct nml_chore nml_traffic_filling(const struct nml_mapping *buffer);

/* The source must be tuned before it is run. */
int nml_traffic_open(const struct nml_mapping *buffer, enum nml_traffic traffic, size_t threads,
                     struct nml_traffic_source *source);
void nml_traffic_close(struct nml_traffic_source *source);

void nml_traffic_tune(struct nml_traffic_source *source, struct nml_tuning tuning);

struct nml_workload nml_traffic_workload(struct nml_traffic_source *source);
