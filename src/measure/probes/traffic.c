#include "measure/probes/traffic.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/units.h"
#include "measure/kernels/scalar.h"

#define BYTES_PER_EFFORT ((size_t)(32 * NML_KIB))

/* Streams start this far apart within a page, so that they do not fight over cache sets. */
#define PAGE_BYTES 4096
#define SKEW_BYTES 1280

/* As for the loads of MLC's latency test. */
#define SHUFFLED_LINES 4096

/* One thread's state, on cache lines of its own. */
struct nml_lane {
    alignas(128) struct nml_streams streams;
    size_t slice_bytes;
    size_t offset;
    uint64_t checksum;
};

static void fill(const void *state, size_t from_byte, size_t to_byte)
{
    const struct nml_mapping *buffer = state;

    for (size_t byte = from_byte; byte + sizeof(double) <= to_byte; byte += sizeof(double)) {
        /* A random value from 1 to 2, so that arithmetic never meets slow denormal numbers. */
        const uint64_t bits = UINT64_C(0x3ff) << 52 | nml_hash(byte) >> 12;

        memcpy(buffer->data + byte, &bits, sizeof(bits));
    }
}

struct nml_setup_job nml_traffic_filling(const struct nml_mapping *buffer)
{
    return (struct nml_setup_job){fill, buffer, buffer->size_bytes};
}

static size_t round_down(size_t value, size_t step)
{
    return value / step * step;
}

int nml_traffic_share(struct nml_traffic_source *source, const struct nml_idset *team,
                      const struct nml_idset *sharers, const struct nml_mapping *buffer,
                      size_t size_bytes)
{
    const size_t count = (size_t)nml_idset_count(sharers);
    const size_t slice_bytes = round_down(size_bytes / count, NML_LEAST_SLICE_BYTES);
    char *slice = buffer->data;
    size_t thread = 0;

    if (slice_bytes == 0) {
        return -EINVAL;
    }
    if (!source->lanes) {
        source->threads = (size_t)nml_idset_count(team);
        source->first_buffer = buffer;
        source->lanes =
            aligned_alloc(alignof(struct nml_lane), source->threads * sizeof(struct nml_lane));
        if (!source->lanes) {
            return -ENOMEM;
        }
        memset(source->lanes, 0, source->threads * sizeof(struct nml_lane));
    }
    NML_FOR_EACH_ID (cpu, team) {
        if (nml_idset_has(sharers, cpu)) {
            source->lanes[thread].streams.data = slice;
            source->lanes[thread].slice_bytes = slice_bytes;
            slice += slice_bytes;
        }
        thread++;
    }
    return 0;
}

void nml_traffic_close(struct nml_traffic_source *source)
{
    free(source->lanes);
    source->lanes = NULL;
}

/*
 * Single streams lie whole pages apart instead. A load waits for an earlier store to the same place
 * in any page, and this keeps such stores the longest ago.
 */
static size_t stream_length(size_t share_bytes, size_t streams)
{
    if (share_bytes < (size_t)16 * PAGE_BYTES) {
        return round_down(share_bytes, NML_BURST_BYTES);
    }
    return streams == 1 ? round_down(share_bytes, PAGE_BYTES)
                        : round_down(share_bytes - SKEW_BYTES, PAGE_BYTES) + SKEW_BYTES;
}

void nml_traffic_tune(struct nml_traffic_source *source, struct nml_tuning tuning)
{
    const size_t arrays = nml_traffic_shape_of(source->traffic).arrays;

    source->tuning = tuning;
    for (size_t i = 0; i < source->threads; i++) {
        struct nml_lane *lane = &source->lanes[i];
        size_t bytes = stream_length(lane->slice_bytes / arrays / tuning.streams, tuning.streams);
        size_t lines = source->shuffled ? SHUFFLED_LINES : 0;

        while (lines * NML_LINE_BYTES > bytes) {
            lines /= 2;
        }
        bytes = lines ? round_down(bytes, lines * NML_LINE_BYTES) : bytes;
        lane->streams = (struct nml_streams){lane->streams.data,    bytes,         tuning.streams,
                                             tuning.prefetch_bytes, tuning.cached, lines};
        lane->offset = bytes ? lane->offset % bytes : 0;
    }
}

/* Continues where the thread stopped, so that a line is reused only after all the others. */
static uint64_t advance(const struct nml_traffic_source *source, size_t thread, size_t array_bytes)
{
    nml_stream_kernel *const kernel = source->tuning.kernels->by_traffic[source->traffic];
    struct nml_lane *lane = &source->lanes[thread];
    const size_t bytes = array_bytes / lane->streams.count;

    lane->checksum += kernel(&lane->streams, lane->offset, bytes);
    lane->offset += bytes;
    if (lane->offset >= lane->streams.stream_bytes) {
        lane->offset %= lane->streams.stream_bytes;
    }
    return array_bytes * nml_traffic_shape_of(source->traffic).moves;
}

static uint64_t step(void *state, size_t thread, size_t effort)
{
    struct nml_traffic_source *source = state;

    return source->delay_cycles
               ? nml_traffic_throttled(source, thread, effort, source->delay_cycles)
               : advance(source, thread, effort * BYTES_PER_EFFORT);
}

struct nml_workload nml_traffic_workload(struct nml_traffic_source *source)
{
    return (struct nml_workload){
        .step = step, .state = source, .unit = NML_WORK_BYTES, .buffer = source->first_buffer};
}

uint64_t nml_traffic_throttled(struct nml_traffic_source *source, size_t thread, size_t kib,
                               size_t delay_cycles)
{
    uint64_t bytes = 0;
    uint64_t count = 1;

    if (delay_cycles == 0) {
        return advance(source, thread, kib * NML_KIB);
    }
    for (size_t i = 0; i < kib; i++) {
        bytes += advance(source, thread, NML_KIB);
        /* Each wait depends on the previous one, or the core would overlap them. */
        count = nml_add_serially(count, delay_cycles);
    }
    return bytes;
}
