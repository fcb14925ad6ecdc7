/* The sizes of a sweep. */
#pragma once

#include "measure/runner/buffer.h"

struct nml_ladder {
    int64_t bottom_bytes;
    /* The user's size, or the last rung below what a memory test would have. */
    int64_t top_bytes;
    /* 4, 6, 8, 12 KiB and so on, which hits every usual cache size; otherwise only doublings. */
    bool half_rungs;
};

struct nml_ladder nml_ladder_of(const struct nml_runner *runner, const struct nml_idset *cpus,
                                int64_t bottom_bytes, bool half_rungs);

int nml_ladder_count(const struct nml_ladder *ladder);

/* Calls measure with each size in turn. -ENOSPC at the first that the buffer cannot hold. */
int nml_ladder_climb(struct nml_runner *runner, const struct nml_ladder *ladder,
                     const struct nml_buffer *buffer,
                     int (*measure)(void *state, int64_t size_bytes), void *state);
