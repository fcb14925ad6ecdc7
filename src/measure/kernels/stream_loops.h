/*
 * The kernels of stream.h, written once. The file for an instruction set first defines
 *   vector                  its widest vector of doubles
 *   store_pair(to, x, y)    stores two vectors, past the caches
 *   finish_stores()         waits for those stores
 * and afterwards names the result with NML_KERNEL_SET.
 */
#pragma once

#include <string.h>

#include "measure/kernels/stream.h"

typedef uint64_t words __attribute__((vector_size(sizeof(vector))));

#define LINE_BYTES 64
#define PAIR_BYTES (2 * sizeof(vector))
#define INLINE static inline __attribute__((always_inline))

INLINE vector load(const void *from)
{
    vector value;

    memcpy(&value, from, sizeof(value));
    return value;
}

INLINE void prefetch_burst(const char *burst, size_t ahead_bytes)
{
#pragma GCC unroll 8
    for (size_t i = 0; ahead_bytes && i < NML_BURST_BYTES; i += LINE_BYTES) {
        /* Into L2, which can have more misses in flight than L1. */
        __builtin_prefetch(burst + ahead_bytes + i, 0, 2);
    }
}

INLINE vector result_at(enum nml_traffic traffic, const char *a, size_t array_bytes, size_t offset)
{
    const char *b = a + array_bytes;

    switch (traffic) {
    case NML_TRAFFIC_WRITE:
        return load((const char *)nml_write_pattern + offset);
    case NML_TRAFFIC_COPY:
        return load(b + offset);
    case NML_TRAFFIC_TRIAD:
        return load(b + offset) + NML_TRIAD_SCALAR * load(b + array_bytes + offset);
    case NML_TRAFFIC_1_1:
        return load(a + offset) + NML_TRIAD_SCALAR;
    case NML_TRAFFIC_2_1:
        return load(a + offset) + load(b + offset);
    default:
        return load(a + offset) + (load(b + offset) + load(b + array_bytes + offset));
    }
}

/* Four sums, so that additions keep up with two loads a cycle even if each takes two cycles. */
struct sums {
    words of[4];
};

/* traffic and cached are constants wherever this is used, so their tests cost nothing. */
INLINE void move_burst(enum nml_traffic traffic, bool cached, char *a, size_t array_bytes,
                       words *even, words *odd)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < NML_BURST_BYTES; i += PAIR_BYTES) {
        const size_t next = i + sizeof(vector);

        if (traffic == NML_TRAFFIC_READ) {
            *even += (words)load(a + i);
            *odd += (words)load(a + next);
        } else if (cached) {
            const vector first = result_at(traffic, a, array_bytes, i);
            const vector second = result_at(traffic, a, array_bytes, next);

            /* Volatile, or the compiler would turn a copy into a call of memmove. */
            *(volatile vector *)(a + i) = first;
            *(volatile vector *)(a + next) = second;
        } else {
            store_pair((double *)(a + i), result_at(traffic, a, array_bytes, i),
                       result_at(traffic, a, array_bytes, next));
        }
    }
}

/* The simplest loop, which is the fastest inside L1. Returns the offset that it reached. */
INLINE size_t move_one_stream(enum nml_traffic traffic, bool cached, struct nml_streams streams,
                              size_t from, size_t to, struct sums *sums)
{
    const size_t stride_bytes = (size_t)2 * NML_BURST_BYTES;

    for (; from + stride_bytes <= to; from += stride_bytes) {
        char *a = streams.data + from;

        move_burst(traffic, cached, a, streams.stream_bytes, &sums->of[0], &sums->of[1]);
        move_burst(traffic, cached, a + NML_BURST_BYTES, streams.stream_bytes, &sums->of[2],
                   &sums->of[3]);
    }
    return from;
}

INLINE uint64_t move_streams(enum nml_traffic traffic, bool cached, struct nml_streams streams,
                             size_t from, size_t to)
{
    const struct nml_traffic_shape shape = nml_traffic_shape_of(traffic);
    const size_t array_bytes = streams.count * streams.stream_bytes;
    /* Unless it is read, or updated in place, a is only written. */
    const size_t first_loaded = traffic != NML_TRAFFIC_READ && shape.moves == shape.arrays;
    struct sums sums = {{{0}}};
    uint64_t sum = 0;
    words all;

    if (streams.count == 1 && !streams.prefetch_bytes) {
        from = move_one_stream(traffic, cached, streams, from, to, &sums);
    }
    for (size_t offset = from; offset < to; offset += NML_BURST_BYTES) {
        for (size_t stream = 0; stream < streams.count; stream++) {
            char *a = streams.data + stream * streams.stream_bytes + offset;

#pragma GCC unroll 3
            for (size_t array = first_loaded; array < shape.arrays; array++) {
                prefetch_burst(a + array * array_bytes, streams.prefetch_bytes);
            }
            move_burst(traffic, cached, a, array_bytes, &sums.of[0], &sums.of[1]);
        }
    }
    if (!cached) {
        finish_stores();
    }
    all = sums.of[0] + sums.of[1] + sums.of[2] + sums.of[3];
    for (size_t i = 0; i < sizeof(words) / sizeof(uint64_t); i++) {
        sum += all[i];
    }
    return sum;
}

/* clang-format off */
#define DEFINE_KERNEL(name, traffic, always_cached) \
    static uint64_t name(const struct nml_streams *streams, size_t from, size_t to) \
    { \
        return (always_cached) || streams->cached \
                   ? move_streams((traffic), true, *streams, from, to) \
                   : move_streams((traffic), false, *streams, from, to); \
    }

DEFINE_KERNEL(read_kernel, NML_TRAFFIC_READ, true)
DEFINE_KERNEL(write_kernel, NML_TRAFFIC_WRITE, false)
DEFINE_KERNEL(copy_kernel, NML_TRAFFIC_COPY, false)
DEFINE_KERNEL(triad_kernel, NML_TRAFFIC_TRIAD, false)
DEFINE_KERNEL(mix_1_1_kernel, NML_TRAFFIC_1_1, true)
DEFINE_KERNEL(mix_2_1_kernel, NML_TRAFFIC_2_1, true)
DEFINE_KERNEL(mix_3_1_kernel, NML_TRAFFIC_3_1, true)

#define NML_KERNEL_SET(name) \
    {(name), {[NML_TRAFFIC_READ] = read_kernel, [NML_TRAFFIC_WRITE] = write_kernel, \
              [NML_TRAFFIC_COPY] = copy_kernel, [NML_TRAFFIC_TRIAD] = triad_kernel, \
              [NML_TRAFFIC_1_1] = mix_1_1_kernel, [NML_TRAFFIC_2_1] = mix_2_1_kernel, \
              [NML_TRAFFIC_3_1] = mix_3_1_kernel}}
/* clang-format on */
