/* The loops that move data, one set for each instruction set. */
#pragma once

#include "model/measurement.h"

/* A kernel moves this much of one stream before it turns to the next. */
#define NML_BURST_BYTES 128
#define NML_TRIAD_SCALAR 0.5

/*
 * Up to three arrays of doubles, a, b and c, one after the other. Each is cut into `count` streams
 * that advance together, since one stream cannot keep all of a core's misses in flight.
 */
struct nml_streams {
    char *data;
    size_t stream_bytes;
    size_t count;
    /* How far ahead of the loads to prefetch; 0 for not at all. */
    size_t prefetch_bytes;
    /* Ordinary stores in place of non-temporal ones, for a buffer that fits in a cache. */
    bool cached;
    /* If not 0: one stream, whose lines are shuffled within windows of this many, a power of 2. */
    size_t shuffled_lines;
};

/*
 * Works on this many bytes of every stream, from an offset on, and round again after the end. data
 * and all sizes are multiples of NML_BURST_BYTES.
 *   read:  returns the sum of a's 64-bit words
 *   write: fills each burst of a, or each line if they are shuffled, with nml_write_pattern
 *   copy:  a = b
 *   triad: a = b + NML_TRIAD_SCALAR * c
 *   1:1:   a += NML_TRIAD_SCALAR
 *   2:1:   a += b
 *   3:1:   a += b + c
 * The last three always use ordinary stores, to the line that they have just read.
 */
typedef uint64_t nml_stream_kernel(const struct nml_streams *streams, size_t from, size_t bytes);

struct nml_kernel_set {
    const char *name;
    nml_stream_kernel *by_traffic[NML_LAST_TRAFFIC + 1];
};

/* No word of it is zero: Zen 4 writes lines that are half zeros twice as fast as real data. */
extern const double nml_write_pattern[NML_BURST_BYTES / sizeof(double)];

/* How many arrays a traffic type uses, and the bytes moved for each byte of one array. */
struct nml_traffic_shape {
    size_t arrays;
    size_t moves;
};

static inline struct nml_traffic_shape nml_traffic_shape_of(enum nml_traffic traffic)
{
    static const struct nml_traffic_shape shapes[] = {
        [NML_TRAFFIC_UNKNOWN] = {1, 0}, [NML_TRAFFIC_READ] = {1, 1},  [NML_TRAFFIC_WRITE] = {1, 1},
        [NML_TRAFFIC_COPY] = {2, 2},    [NML_TRAFFIC_TRIAD] = {3, 3}, [NML_TRAFFIC_1_1] = {1, 2},
        [NML_TRAFFIC_2_1] = {2, 3},     [NML_TRAFFIC_3_1] = {3, 4},
    };

    return shapes[traffic];
}

/* The sets that this processor can run, widest first; then NULL. */
const struct nml_kernel_set *nml_kernel_set(size_t index);

/* NULL if this processor cannot run it. */
const struct nml_kernel_set *nml_kernel_set_named(const char *name);

/*
 * The processor's own string instructions, for write and copy with one stream; NULL elsewhere than
 * on x86. Its write repeats the pattern's first word.
 */
const struct nml_kernel_set *nml_string_kernels(void);

extern const struct nml_kernel_set nml_avx512_kernels;
extern const struct nml_kernel_set nml_avx2_kernels;
extern const struct nml_kernel_set nml_sse2_kernels;
extern const struct nml_kernel_set nml_neon_kernels;
extern const struct nml_kernel_set nml_portable_kernels;
