/*
 * Threads that stream through a buffer, each through its own slice.
 *
 * Bytes are counted as the program asks for them: each byte loaded once, each byte stored once.
 * A store is non-temporal, or goes to a line just read, so no hidden read goes with it.
 */
#pragma once

#include "measure/kernels/stream.h"
#include "measure/runner/backend.h"

/* The minimum size of a thread's slice. */
#define NML_LEAST_SLICE_BYTES 4096

struct nml_tuning {
    const struct nml_kernel_set *kernels;
    size_t streams;
    size_t prefetch_bytes;
    bool cached;
};

/* Starts as {.traffic = ...}; then add its threads, and tune it. */
struct nml_traffic_source {
    enum nml_traffic traffic;
    /* Lets a calibration try ordinary stores. */
    bool may_fit_cache;
    /* The lines come in a random order, with one stream. */
    bool shuffled;
    struct nml_tuning tuning;
    /* The cycles that its workload waits after each KiB. */
    size_t delay_cycles;
    const struct nml_mapping *first_buffer;
    size_t threads;
    /* By CPU order, as a team numbers its threads. */
    struct nml_lane *lanes;
};

/* Fills a buffer with doubles that neither a link nor a memory controller can compress. */
struct nml_setup_job nml_traffic_filling(const struct nml_mapping *buffer);

/*
 * Shares the first size_bytes of a buffer among the sharers, which are some of the team's CPUs.
 * Every call must name the same team. -EINVAL if a slice would be under NML_LEAST_SLICE_BYTES.
 */
int nml_traffic_share(struct nml_traffic_source *source, const struct nml_idset *team,
                      const struct nml_idset *sharers, const struct nml_mapping *buffer,
                      size_t size_bytes);
void nml_traffic_close(struct nml_traffic_source *source);

void nml_traffic_tune(struct nml_traffic_source *source, struct nml_tuning tuning);

struct nml_workload nml_traffic_workload(struct nml_traffic_source *source);

/* Moves about kib KiB, waiting delay_cycles after each, and returns the bytes moved. */
uint64_t nml_traffic_throttled(struct nml_traffic_source *source, size_t thread, size_t kib,
                               size_t delay_cycles);
