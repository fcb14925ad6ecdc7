/*
 * The pointer chains of lat_mem_rd. The plain chain goes forward by a stride. The thrashing chain
 * (-t) changes page with every load: it visits the pages in shuffled order, and the slots within a
 * page in bit-reversed order.
 */
#pragma once

#include "measure/runner/backend.h"

struct nml_stride_chain {
    char *data;
    size_t stride_bytes;
    bool thrash;
    /* The pages of the whole buffer, shuffled; a smaller chain uses the first of them. */
    uint32_t *pages;

    /* These describe the current size. page_count is 0 unless the chain goes page by page. */
    size_t loads;
    size_t page_count;
    /* The order of a page's slots or, without pages, of all; NULL for forward. */
    uint32_t *slots;
    size_t slot_count;
    void *position;
};

/* The stride is a multiple of a pointer's size. Whether it succeeds or not, it must be closed. */
int nml_stride_chain_open(struct nml_stride_chain *chain, const struct nml_mapping *buffer,
                          size_t stride_bytes, bool thrash);
void nml_stride_chain_close(struct nml_stride_chain *chain);

/* The size is at least a stride and at most the buffer. The chain must then be linked again. */
int nml_stride_chain_resize(struct nml_stride_chain *chain, size_t size_bytes);

/* The first job writes the pointers. The second warms the caches as a lap would, but faster. */
struct nml_setup_job nml_stride_chain_linking(const struct nml_stride_chain *chain);
struct nml_setup_job nml_stride_chain_warming(const struct nml_stride_chain *chain);

/* The size after this one, from 0: 512 bytes, 1 to 4 KiB, by 2 KiB to 32, then by eighths. */
size_t nml_stride_next_size(size_t size_bytes);
