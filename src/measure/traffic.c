#include "measure/traffic.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/units.h"

#define BYTES_PER_EFFORT ((size_t)(32 * NML_KIB))

/* Streams start this far apart within a page, so that they do not fight over cache sets. */
#define PAGE_BYTES 4096
#define SKEW_BYTES 1280

static const size_t arrays_of[] = {
    [NML_TRAFFIC_READ] = 1,
    [NML_TRAFFIC_WRITE] = 1,
    [NML_TRAFFIC_COPY] = 2,
    [NML_TRAFFIC_TRIAD] = 3,
};

/* One thread's state, on cache lines of its own. */
struct nml_lane {
    alignas(128) struct nml_streams streams;
    size_t offset;
    uint64_t checksum;
};

static void fill(const void *state, size_t from_byte, size_t to_byte)
{
    const struct nml_mapping *buffer = state;

    for (size_t byte = from_byte; byte + sizeof(double) <= to_byte; byte += sizeof(double)) {
        /* A random fraction under the exponent of 1.0: arithmetic on it never turns slow. */
        const uint64_t bits = UINT64_C(0x3ff) << 52 | nml_hash(byte) >> 12;

        memcpy(buffer->data + byte, &bits, sizeof(bits));
    }
}

struct nml_chore nml_traffic_filling(const struct nml_mapping *buffer)
{
    return (struct nml_chore){fill, buffer, buffer->size_bytes};
}

int nml_traffic_open(const struct nml_mapping *buffer, enum nml_traffic traffic, size_t threads,
                     struct nml_traffic_source *source)
{
    struct nml_lane *lanes = aligned_alloc(alignof(struct nml_lane), threads * sizeof(*lanes));

    if (!lanes) {
        return -ENOMEM;
    }
    memset(lanes, 0, threads * sizeof(*lanes));
    *source = (struct nml_traffic_source){buffer, traffic, NULL, threads, lanes};
    return 0;
}

void nml_traffic_close(struct nml_traffic_source *source)
{
    free(source->lanes);
    source->lanes = NULL;
}

static size_t round_down(size_t value, size_t step)
{
    return value / step * step;
}

void nml_traffic_tune(struct nml_traffic_source *source, struct nml_tuning tuning)
{
    const size_t slice_bytes = round_down(source->buffer->size_bytes / source->threads, PAGE_BYTES);
    const size_t share_bytes = slice_bytes / arrays_of[source->traffic] / tuning.streams;
    const size_t stream_bytes = share_bytes >= (size_t)16 * PAGE_BYTES
                                    ? round_down(share_bytes - SKEW_BYTES, PAGE_BYTES) + SKEW_BYTES
                                    : round_down(share_bytes, NML_BURST_BYTES);

    source->kernel = tuning.kernels->by_traffic[source->traffic];
    for (size_t i = 0; i < source->threads; i++) {
        struct nml_lane *lane = &source->lanes[i];

        lane->streams = (struct nml_streams){source->buffer->data + i * slice_bytes, stream_bytes,
                                             tuning.streams, tuning.prefetch_bytes};
        lane->offset %= stream_bytes;
    }
}

/* Carries on where the lane stopped, so that a line comes round again only after all the others. */
static uint64_t step(void *state, size_t thread, size_t effort)
{
    const struct nml_traffic_source *source = state;
    struct nml_lane *lane = &source->lanes[thread];
    const struct nml_streams *streams = &lane->streams;
    const size_t advance_bytes = effort * BYTES_PER_EFFORT / streams->count;

    for (size_t left = advance_bytes; left > 0;) {
        const size_t end = NML_MIN(lane->offset + left, streams->stream_bytes);

        lane->checksum += source->kernel(streams, lane->offset, end);
        left -= end - lane->offset;
        lane->offset = end < streams->stream_bytes ? end : 0;
    }
    return advance_bytes * streams->count * arrays_of[source->traffic];
}

struct nml_workload nml_traffic_workload(struct nml_traffic_source *source)
{
    return (struct nml_workload){step, source, NML_WORK_BYTES, source->buffer};
}
