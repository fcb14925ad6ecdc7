/*
 * A lock-free queue of 64-bit items from one thread to one other. C11 or C++11, with gcc or clang;
 * there is nothing to link.
 *
 * THE ITEM 0 IS RESERVED: it marks an empty slot. Pointers can be sent as they are, through
 * uintptr_t.
 *
 * An item is visible as soon as its push returns, and so is all that the writer did before. No call
 * waits. Each end belongs to one thread at a time, and is fastest as a local variable of that
 * thread.
 *
 * An ordinary ring shares a head and a tail, whose cache lines cross between the cores for every
 * item. Here a slot is its own flag, so only the lines with the items cross. The reader hands slots
 * back a batch at a time: of N slots, at least N - NUMALENS_RING_BATCH + 1 can be filled.
 */
#ifndef NUMALENS_RING_H
#define NUMALENS_RING_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
#include <atomic>
#define NUMALENS_RING_STD_ std::
#define NUMALENS_RING_CAST_(type, value) reinterpret_cast<type>(value)
typedef std::atomic<uint64_t> numalens_ring_slot;
#else
#include <stdatomic.h>
#define NUMALENS_RING_STD_
#define NUMALENS_RING_CAST_(type, value) ((type)(value))
typedef _Atomic(uint64_t) numalens_ring_slot;
#endif

/* Keeps the once-per-batch work off the fast path. */
#define NUMALENS_RING_RARELY_(condition) __builtin_expect((condition), 0)

#define NUMALENS_RING_BATCH 256U
#define NUMALENS_RING_LEAST_BYTES (sizeof(uint64_t) * 2 * NUMALENS_RING_BATCH)

/* The members are private. */
struct numalens_ring_cursor {
    numalens_ring_slot *next;
    numalens_ring_slot *batch_end;
    numalens_ring_slot *first;
    numalens_ring_slot *end;
    /* Keeps two ends that are stored side by side out of each other's cache lines. */
    char padding[128];
};

struct numalens_ring_writer {
    struct numalens_ring_cursor at;
};

struct numalens_ring_reader {
    struct numalens_ring_cursor at;
};

/*
 * Makes an empty ring in storage that outlives it; 512 KiB is a good size. For storage on a plan's
 * node use numalens_memory_new(). Other fresh memory lands on the calling thread's node, since this
 * writes it all. -EINVAL unless it is aligned to 8 bytes and has at least
 * NUMALENS_RING_LEAST_BYTES.
 */
static inline int numalens_ring_init(void *storage, size_t bytes,
                                     struct numalens_ring_writer *writer,
                                     struct numalens_ring_reader *reader)
{
    const size_t slots = bytes / sizeof(uint64_t) / NUMALENS_RING_BATCH * NUMALENS_RING_BATCH;

    if (!storage || NUMALENS_RING_CAST_(uintptr_t, storage) % sizeof(uint64_t) != 0 ||
        bytes < NUMALENS_RING_LEAST_BYTES) {
        return -EINVAL;
    }
    /* No ordering: whatever hands an end to another thread also publishes this. */
    memset(storage, 0, slots * sizeof(uint64_t));
    memset(writer, 0, sizeof(*writer));
    writer->at.first = NUMALENS_RING_CAST_(numalens_ring_slot *, storage);
    writer->at.end = writer->at.first + slots;
    writer->at.next = writer->at.first;
    reader->at = writer->at;
    writer->at.batch_end = writer->at.first;
    reader->at.batch_end = writer->at.first + NUMALENS_RING_BATCH;
    return 0;
}

/* Private: takes the next batch for writing, if the reader has handed it back. */
static inline int numalens_ring_claim_(struct numalens_ring_cursor *at)
{
    numalens_ring_slot *batch = at->next == at->end ? at->first : at->next;

    /* Acquire: the reader empties this slot last, so its loads and clearing precede our stores. */
    if (NUMALENS_RING_STD_ atomic_load_explicit(batch + NUMALENS_RING_BATCH - 1,
                                                NUMALENS_RING_STD_ memory_order_acquire) != 0) {
        return -EAGAIN;
    }
    at->next = batch;
    at->batch_end = batch + NUMALENS_RING_BATCH;
    return 0;
}

/*
 * Private: asks for all the lines of a finished batch at once, to read and then clear them. The
 * writer does not: with work for each item, that costs up to a third of the speed.
 */
static inline void numalens_ring_fetch_(const numalens_ring_slot *batch)
{
    for (unsigned i = 0; i < NUMALENS_RING_BATCH; i += 64 / sizeof(uint64_t)) {
#ifdef __x86_64__
        /* The builtin would need -mprfchw for this. */
        __asm__ __volatile__("prefetchw (%0)" : : "r"(batch + i));
#else
        __builtin_prefetch(batch + i, 1);
#endif
    }
}

/* Private: hands back the batch that has just been read. */
static inline void numalens_ring_return_(struct numalens_ring_cursor *at)
{
    /* No ordering, and no race: the writer touches none of these until it has seen the store below.
     */
    memset(NUMALENS_RING_CAST_(char *, at->next - NUMALENS_RING_BATCH), 0,
           (NUMALENS_RING_BATCH - 1) * sizeof(uint64_t));
    /* Release: or the clearing could come late, and wipe the writer's next items. */
    NUMALENS_RING_STD_ atomic_store_explicit(at->next - 1, UINT64_C(0),
                                             NUMALENS_RING_STD_ memory_order_release);
    at->next = at->next == at->end ? at->first : at->next;
    at->batch_end = at->next + NUMALENS_RING_BATCH;
    /* Relaxed: only a hint, that the writer has finished with these lines. */
    if (NUMALENS_RING_STD_ atomic_load_explicit(at->batch_end - 1,
                                                NUMALENS_RING_STD_ memory_order_relaxed) != 0) {
        numalens_ring_fetch_(at->next);
    }
}

/* 0; -EAGAIN if the ring is full; -EINVAL for the item 0. */
static inline int numalens_ring_push(struct numalens_ring_writer *writer, uint64_t item)
{
    if (NUMALENS_RING_RARELY_(item == 0)) {
        return -EINVAL;
    }
    if (NUMALENS_RING_RARELY_(writer->at.next == writer->at.batch_end) &&
        numalens_ring_claim_(&writer->at) < 0) {
        return -EAGAIN;
    }
    /* Release: whoever sees the item also sees what it points to. */
    NUMALENS_RING_STD_ atomic_store_explicit(writer->at.next++, item,
                                             NUMALENS_RING_STD_ memory_order_release);
    return 0;
}

/* The oldest item, or 0 if the ring is empty. */
static inline uint64_t numalens_ring_pop(struct numalens_ring_reader *reader)
{
    /* Acquire: the other half of push's release. */
    const uint64_t item = NUMALENS_RING_STD_ atomic_load_explicit(
        reader->at.next, NUMALENS_RING_STD_ memory_order_acquire);

    if (NUMALENS_RING_RARELY_(item == 0)) {
        return 0;
    }
    if (NUMALENS_RING_RARELY_(++reader->at.next == reader->at.batch_end)) {
        numalens_ring_return_(&reader->at);
    }
    return item;
}

/* Pushes items until the ring is full or one is 0, and returns how many. */
static inline size_t numalens_ring_push_bulk(struct numalens_ring_writer *writer,
                                             const uint64_t *items, size_t count)
{
    size_t done = 0;

    while (done < count && numalens_ring_push(writer, items[done]) == 0) {
        done++;
    }
    return done;
}

/* Pops up to `most` items, and returns how many. */
static inline size_t numalens_ring_pop_bulk(struct numalens_ring_reader *reader, uint64_t *items,
                                            size_t most)
{
    size_t done = 0;

    for (uint64_t item; done < most && (item = numalens_ring_pop(reader)) != 0;) {
        items[done++] = item;
    }
    return done;
}

#undef NUMALENS_RING_STD_
#undef NUMALENS_RING_CAST_
#undef NUMALENS_RING_RARELY_

#endif
