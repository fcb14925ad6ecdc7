/*
 * One cycle of pointers through every line of a buffer, in an order that no prefetcher can follow.
 *
 * The buffer is cut into slots of 256 bytes. A lap is four passes, each through one line of every
 * slot, so a load is never near a recent one: a line's neighbours come a whole pass later. Within
 * a pass the slots are shuffled window by window, which keeps TLB misses rare, or all at once.
 * The order is computed, not stored, so any thread can link any part of it.
 */
#pragma once

#include "measure/request.h"
#include "measure/runner/backend.h"

struct nml_chain {
    char *data;
    size_t size_bytes;
    enum nml_pattern pattern;
    size_t window_bytes;
    size_t slot_bytes;
    /*
     * The distance between the lines that it uses. A wider one gives fewer passes or wider slots.
     */
    size_t stride_bytes;
    /* The size of a chain of the same kind that is already linked at data, or 0. */
    size_t linked_bytes;
    /* The next address to load. */
    void *position;
};

/* Describes a chain over the first size_bytes of data, without touching it. */
struct nml_chain nml_chain_describe(void *data, size_t size_bytes, enum nml_pattern pattern);

/* The same with the request's stride and window. The stride is whole lines, and fits the buffer. */
struct nml_chain nml_chain_as_requested(const struct nml_mapping *buffer,
                                        const struct nml_request *request);

void nml_chain_record(const struct nml_chain *chain, struct nml_conditions *conditions);

/* Writes the pointers. */
struct nml_setup_job nml_chain_linking(const struct nml_chain *chain);

/* Warms the caches as one lap would, but much faster, because its loads are independent. */
struct nml_setup_job nml_chain_warming(const struct nml_chain *chain);

/* For one thread. */
struct nml_workload nml_chain_chasing(struct nml_chain *chain, const struct nml_mapping *buffer);
