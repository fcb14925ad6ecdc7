/*
 * The kernels of stream.h, written once. The file for an instruction set first defines
 *   vector                  its widest vector of doubles
 *   store_line(to, line)    stores the vectors of one cache line, past the caches
 *   finish_stores()         waits for those stores
 * and afterwards names the result with NML_KERNEL_SET.
 */
#pragma once

#include <string.h>

#include "measure/kernels/stream.h"

typedef uint64_t words __attribute__((vector_size(sizeof(vector))));

#define LINE_BYTES 64
#define LINE_VECTORS (LINE_BYTES / sizeof(vector))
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
        return load((const char *)nml_write_pattern + offset % NML_BURST_BYTES);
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

/*
 * traffic and cached are constants wherever this is used, so their tests cost nothing. A line's
 * stores follow one another, so that a write-combining buffer is never left waiting for a load.
 */
INLINE void move_line(enum nml_traffic traffic, bool cached, char *a, size_t array_bytes,
                      size_t offset, struct sums *sums)
{
    vector line[LINE_VECTORS];

#pragma GCC unroll 4
    for (size_t i = 0; i < LINE_VECTORS; i++) {
        const size_t at = offset + i * sizeof(vector);

        if (traffic == NML_TRAFFIC_READ) {
            sums->of[at / sizeof(vector) % NML_COUNT(sums->of)] += (words)load(a + at);
        } else {
            line[i] = result_at(traffic, a, array_bytes, at);
        }
    }
    if (traffic == NML_TRAFFIC_READ) {
        return;
    }
    if (!cached) {
        store_line((double *)(a + offset), line);
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < LINE_VECTORS; i++) {
        /* Volatile, or the compiler would turn a copy into a call of memmove. */
        ((volatile vector *)(a + offset))[i] = line[i];
    }
}

INLINE void move_lines(enum nml_traffic traffic, bool cached, char *a, size_t array_bytes,
                       size_t bytes, struct sums *sums)
{
#pragma GCC unroll 8
    for (size_t offset = 0; offset < bytes; offset += LINE_BYTES) {
        move_line(traffic, cached, a, array_bytes, offset, sums);
    }
}

/* The simplest loop, which is the fastest inside L1. */
INLINE void move_one_stream(enum nml_traffic traffic, bool cached, struct nml_streams streams,
                            size_t from, size_t to, struct sums *sums)
{
    const size_t stride_bytes = (size_t)4 * NML_BURST_BYTES;
    char *a = streams.data + from;

    for (const char *end = a + (to - from) / stride_bytes * stride_bytes; a < end;
         a += stride_bytes) {
        move_lines(traffic, cached, a, streams.stream_bytes, stride_bytes, sums);
    }
    for (; a < streams.data + to; a += NML_BURST_BYTES) {
        move_lines(traffic, cached, a, streams.stream_bytes, NML_BURST_BYTES, sums);
    }
}

INLINE void move_in_turn(enum nml_traffic traffic, bool cached, struct nml_streams streams,
                         size_t from, size_t to, struct sums *sums)
{
    const size_t arrays = nml_traffic_shape_of(traffic).arrays;
    const size_t array_bytes = streams.count * streams.stream_bytes;

    for (size_t offset = from; offset < to; offset += NML_BURST_BYTES) {
        char *a = streams.data + offset;

        for (size_t stream = 0; stream < streams.count; stream++, a += streams.stream_bytes) {
            /* A non-temporal store must not find its line in the cache. */
#pragma GCC unroll 3
            for (size_t array = !cached; array < arrays; array++) {
                prefetch_burst(a + array * array_bytes, streams.prefetch_bytes);
            }
            move_lines(traffic, cached, a, array_bytes, NML_BURST_BYTES, sums);
        }
    }
}

/* Each step is one-to-one on the window's lines, so every line still comes once in a lap. */
INLINE void move_shuffled(enum nml_traffic traffic, bool cached, struct nml_streams streams,
                          size_t from, size_t to, struct sums *sums)
{
    const size_t mask = streams.shuffled_lines - 1;

    for (size_t line = from / LINE_BYTES; line < to / LINE_BYTES; line++) {
        size_t index = line * 0x9e3779b1 & mask;

        index = (index ^ index >> 6) * 0x85ebca6b & mask;
        index ^= index >> 5;
        move_line(traffic, cached, streams.data + ((line & ~mask) | index) * LINE_BYTES,
                  streams.stream_bytes, 0, sums);
    }
}

/* It goes round by itself, since a call for each lap would be a tenth of the time in L1. */
INLINE uint64_t move_streams(enum nml_traffic traffic, bool cached, struct nml_streams streams,
                             size_t from, size_t bytes)
{
    struct sums sums = {{{0}}};
    uint64_t sum = 0;
    words all;

    for (size_t to; bytes > 0; bytes -= to - from, from = 0) {
        to = NML_MIN(from + bytes, streams.stream_bytes);
        if (streams.shuffled_lines) {
            move_shuffled(traffic, cached, streams, from, to, &sums);
        } else if (streams.count == 1 && !streams.prefetch_bytes) {
            move_one_stream(traffic, cached, streams, from, to, &sums);
        } else {
            move_in_turn(traffic, cached, streams, from, to, &sums);
        }
        /* Or the compiler could read the buffer only once. */
        __asm__ volatile("" ::: "memory");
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
    static uint64_t name(const struct nml_streams *streams, size_t from, size_t bytes) \
    { \
        return (always_cached) || streams->cached \
                   ? move_streams((traffic), true, *streams, from, bytes) \
                   : move_streams((traffic), false, *streams, from, bytes); \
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
