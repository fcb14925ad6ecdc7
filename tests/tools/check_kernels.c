/*
 * Checks what every kernel computes, word by word, so that none can be optimised away unnoticed.
 * It needs no library but libc, and so can also be built for another processor and emulated.
 */
#include <stdalign.h>
#include <stdio.h>
#include <string.h>

#include "measure/kernels/scalar.h"
#include "measure/kernels/stream.h"

/* The work goes round the end of each stream, and leaves out the part from TO to FROM. */
#define STREAM_BYTES ((size_t)12 * NML_BURST_BYTES)
#define FROM_BYTE ((size_t)3 * NML_BURST_BYTES)
#define TO_BYTE ((size_t)NML_BURST_BYTES)
#define MOST_STREAMS 8
#define WORDS (STREAM_BYTES * MOST_STREAMS * 3 / sizeof(double))

static alignas(NML_BURST_BYTES) double data[WORDS];

/* Whole numbers, so that a fused multiply-add gives the same triad as any other. */
static double initial(size_t word)
{
    return (double)(2 * word + 2);
}

static uint64_t bits_of(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static double expected(enum nml_traffic traffic, size_t word, size_t array_words)
{
    switch (traffic) {
    case NML_TRAFFIC_COPY:
        return initial(word + array_words);
    case NML_TRAFFIC_TRIAD:
        return initial(word + array_words) + NML_TRIAD_SCALAR * initial(word + 2 * array_words);
    case NML_TRAFFIC_1_1:
        return initial(word) + NML_TRIAD_SCALAR;
    case NML_TRAFFIC_2_1:
        return initial(word) + initial(word + array_words);
    case NML_TRAFFIC_3_1:
        return initial(word) + initial(word + array_words) + initial(word + 2 * array_words);
    default:
        return initial(word);
    }
}

static bool is_right(nml_stream_kernel *kernel, enum nml_traffic traffic, size_t count,
                     size_t prefetch_bytes, bool cached, size_t shuffled_lines)
{
    const struct nml_streams streams = {(char *)data,   STREAM_BYTES, count,
                                        prefetch_bytes, cached,       shuffled_lines};
    const size_t array_words = count * STREAM_BYTES / sizeof(double);
    size_t pattern_words = (shuffled_lines ? NML_LINE_BYTES : NML_BURST_BYTES) / sizeof(double);
    uint64_t sum;

    if (nml_string_kernels() && kernel == nml_string_kernels()->by_traffic[NML_TRAFFIC_WRITE]) {
        pattern_words = 1;
    }
    for (size_t word = 0; word < WORDS; word++) {
        data[word] = initial(word);
    }
    sum = kernel(&streams, FROM_BYTE, (TO_BYTE + STREAM_BYTES - FROM_BYTE) % STREAM_BYTES);
    nml_flush_lines((char *)data, sizeof(data));
    for (size_t word = 0; word < WORDS; word++) {
        const size_t byte = word * sizeof(double) % STREAM_BYTES;
        const bool inside = word < array_words && (byte >= FROM_BYTE || byte < TO_BYTE);
        const double result = traffic == NML_TRAFFIC_WRITE ? nml_write_pattern[word % pattern_words]
                                                           : expected(traffic, word, array_words);

        if (bits_of(data[word]) != bits_of(inside ? result : initial(word))) {
            return false;
        }
        sum -= inside && traffic == NML_TRAFFIC_READ ? bits_of(data[word]) : 0;
    }
    return sum == 0;
}

static bool set_is_right(const struct nml_kernel_set *set)
{
    bool right = true;

    for (unsigned traffic = NML_TRAFFIC_READ; traffic <= NML_LAST_TRAFFIC; traffic++) {
        for (size_t count = 1; count <= MOST_STREAMS; count++) {
            for (size_t variant = 0; variant < 4; variant++) {
                right = right && is_right(set->by_traffic[traffic], traffic, count,
                                          variant % 2 * 512, variant / 2, 0);
            }
        }
        right = right && is_right(set->by_traffic[traffic], traffic, 1, 0, true,
                                  NML_BURST_BYTES / NML_LINE_BYTES);
    }
    return right;
}

static bool scalars_are_right(void)
{
    void *ring[3] = {&ring[1], &ring[2], &ring[0]};
    const size_t count = (size_t)2 * NML_UNROLL;

    return nml_chase(ring, count) == &ring[count % 3] && nml_add_serially(3, count) == 3 * count;
}

int main(void)
{
    bool all_right = scalars_are_right();

    printf("scalar: %s\n", all_right ? "right" : "WRONG");
    for (size_t i = 0; nml_kernel_set(i); i++) {
        const bool right = set_is_right(nml_kernel_set(i));

        printf("%s: %s\n", nml_kernel_set(i)->name, right ? "right" : "WRONG");
        all_right = all_right && right;
    }
    for (unsigned traffic = NML_TRAFFIC_WRITE; nml_string_kernels() && traffic <= NML_TRAFFIC_COPY;
         traffic++) {
        const bool right =
            is_right(nml_string_kernels()->by_traffic[traffic], traffic, 1, 0, true, 0);

        printf("strings: %s\n", right ? "right" : "WRONG");
        all_right = all_right && right;
    }
    return !all_right;
}
