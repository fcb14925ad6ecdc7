/*
 * The four kernels of stream.h, written once. The file for an instruction set first defines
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
    if (traffic == NML_TRAFFIC_WRITE) {
        return load((const char *)nml_write_pattern + offset);
    }
    if (traffic == NML_TRAFFIC_COPY) {
        return load(a + array_bytes + offset);
    }
    return load(a + array_bytes + offset) + NML_TRIAD_SCALAR * load(a + 2 * array_bytes + offset);
}

/* traffic is a constant in each caller, so its tests cost nothing. */
INLINE uint64_t store_streams(enum nml_traffic traffic, struct nml_streams streams, size_t from,
                              size_t to)
{
    const size_t array_bytes = streams.count * streams.stream_bytes;

    for (size_t offset = from; offset < to; offset += NML_BURST_BYTES) {
        for (size_t stream = 0; stream < streams.count; stream++) {
            char *a = streams.data + stream * streams.stream_bytes + offset;

            if (traffic != NML_TRAFFIC_WRITE) {
                prefetch_burst(a + array_bytes, streams.prefetch_bytes);
            }
            if (traffic == NML_TRAFFIC_TRIAD) {
                prefetch_burst(a + 2 * array_bytes, streams.prefetch_bytes);
            }
#pragma GCC unroll 8
            for (size_t i = 0; i < NML_BURST_BYTES; i += PAIR_BYTES) {
                store_pair((double *)(a + i), result_at(traffic, a, array_bytes, i),
                           result_at(traffic, a, array_bytes, i + sizeof(vector)));
            }
        }
    }
    finish_stores();
    return 0;
}

static uint64_t read_kernel(const struct nml_streams *streams, size_t from, size_t to)
{
    words even = {0};
    words odd = {0};
    uint64_t sum = 0;

    for (size_t offset = from; offset < to; offset += NML_BURST_BYTES) {
        for (size_t stream = 0; stream < streams->count; stream++) {
            const char *a = streams->data + stream * streams->stream_bytes + offset;

            prefetch_burst(a, streams->prefetch_bytes);
#pragma GCC unroll 8
            for (size_t i = 0; i < NML_BURST_BYTES; i += PAIR_BYTES) {
                even += (words)load(a + i);
                odd += (words)load(a + i + sizeof(vector));
            }
        }
    }
    even += odd;
    for (size_t i = 0; i < sizeof(words) / sizeof(uint64_t); i++) {
        sum += even[i];
    }
    return sum;
}

static uint64_t write_kernel(const struct nml_streams *streams, size_t from, size_t to)
{
    return store_streams(NML_TRAFFIC_WRITE, *streams, from, to);
}

static uint64_t copy_kernel(const struct nml_streams *streams, size_t from, size_t to)
{
    return store_streams(NML_TRAFFIC_COPY, *streams, from, to);
}

static uint64_t triad_kernel(const struct nml_streams *streams, size_t from, size_t to)
{
    return store_streams(NML_TRAFFIC_TRIAD, *streams, from, to);
}

/* clang-format off */
#define NML_KERNEL_SET(name) \
    {(name), {[NML_TRAFFIC_READ] = read_kernel, [NML_TRAFFIC_WRITE] = write_kernel, \
              [NML_TRAFFIC_COPY] = copy_kernel, [NML_TRAFFIC_TRIAD] = triad_kernel}}
/* clang-format on */
