/* The ring that most programs have: a head and a tail, which both ends read for every item. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "measure/runner/backend.h"

#define NML_CLASSIC_SLOTS (NML_RING_BYTES / sizeof(uint64_t))

struct nml_classic_ring {
    alignas(128) atomic_size_t head;
    alignas(128) atomic_size_t tail;
    alignas(128) uint64_t slots[NML_CLASSIC_SLOTS];
};

/* Each end writes one counter with release order, and reads the other with acquire order. */
static inline bool nml_classic_push(struct nml_classic_ring *ring, uint64_t item)
{
    const size_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);

    if (tail - atomic_load_explicit(&ring->head, memory_order_acquire) == NML_CLASSIC_SLOTS) {
        return false;
    }
    ring->slots[tail % NML_CLASSIC_SLOTS] = item;
    atomic_store_explicit(&ring->tail, tail + 1, memory_order_release);
    return true;
}

/* 0 if it is empty. */
static inline uint64_t nml_classic_pop(struct nml_classic_ring *ring)
{
    const size_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t item;

    if (head == atomic_load_explicit(&ring->tail, memory_order_acquire)) {
        return 0;
    }
    item = ring->slots[head % NML_CLASSIC_SLOTS];
    atomic_store_explicit(&ring->head, head + 1, memory_order_release);
    return item;
}
