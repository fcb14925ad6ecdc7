/* The sizes of a sweep. */
#pragma once

#include "measure/runner/buffer.h"

struct nml_sweep_sizes {
    int64_t bottom_bytes;
    /* The requested size, or else the last step within the default size of a memory test. */
    int64_t top_bytes;
    /* 4, 6, 8, 12 KiB and so on, which hits every usual cache size; otherwise only doublings. */
    bool half_steps;
};

struct nml_sweep_sizes nml_sweep_sizes_of(const struct nml_runner *runner,
                                          const struct nml_idset *cpus, int64_t bottom_bytes,
                                          bool half_steps);

int nml_sweep_sizes_count(const struct nml_sweep_sizes *sizes);

/* Calls measure with each size in turn. -ENOSPC at the first size above that of the buffer. */
int nml_sweep_sizes_for_each(struct nml_runner *runner, const struct nml_sweep_sizes *sizes,
                             const struct nml_buffer *buffer,
                             int (*measure)(void *state, int64_t size_bytes), void *state);
