/*
 * Another process's shared memory, mapped into this one. That shows the pages that no process maps
 * any more, such as the buffers that a database's backend filled before it ended.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NML_SEGMENT_BATCH 1024

struct nml_segment {
    void *data;
    size_t bytes;
};

/*
 * Maps `bytes` from `offset` of what pid has mapped from `start` to `end`. It needs CAP_SYS_ADMIN,
 * and refuses all but tmpfs, which also holds System V and anonymous shared memory.
 */
int nml_segment_open(int pid, uint64_t start, uint64_t end, uint64_t offset, uint64_t bytes,
                     struct nml_segment *segment);

/*
 * Puts those of its pages that are in memory into our page table, so that move_pages sees them. It
 * allocates none. The addresses are at most NML_SEGMENT_BATCH, on page boundaries.
 */
int nml_segment_reach(const uintptr_t *addresses, size_t count);

/* Sends each page to its node, also for the other processes that map it. */
int nml_segment_move(const uintptr_t *addresses, size_t count, const int *nodes);

void nml_segment_close(struct nml_segment *segment);
