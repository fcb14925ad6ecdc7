#include "measure/probes/chain.h"

#include "base/hash.h"
#include "measure/kernels/scalar.h"

#define SLOT_BYTES 256
#define MOST_PASSES (SLOT_BYTES / NML_LINE_BYTES)

/*
 * The entries of a first-level TLB. The window is counted in pages, because a fixed size would span
 * so few large pages that a prefetcher could track them all.
 */
#define WINDOW_PAGES 64

#define WARMED_AT_ONCE 256

#define LOADS_PER_EFFORT ((size_t)4 * NML_UNROLL)

/* A place in the chain's order. */
struct cursor {
    const struct nml_chain *chain;
    size_t pass;
    size_t window_start;
    size_t window_slots;
    size_t index;
    uint64_t key;
    unsigned bits;
};

static size_t passes_of(const struct nml_chain *chain)
{
    return chain->slot_bytes / chain->stride_bytes;
}

/* A setup job's size counts NML_LINE_BYTES for each load, whatever the stride. */
static size_t lap_bytes(const struct nml_chain *chain)
{
    return chain->size_bytes / chain->stride_bytes * NML_LINE_BYTES;
}

static void enter_window(struct cursor *cursor, size_t pass, size_t window_start)
{
    const size_t slots = cursor->chain->size_bytes / cursor->chain->slot_bytes;
    const size_t full_window = cursor->chain->window_bytes / cursor->chain->slot_bytes;

    if (window_start >= slots) {
        pass = (pass + 1) % passes_of(cursor->chain);
        window_start = 0;
    }
    cursor->pass = pass;
    cursor->window_start = window_start;
    cursor->window_slots = NML_MIN(full_window, slots - window_start);
    cursor->index = 0;
    cursor->key = nml_hash(window_start * MOST_PASSES + pass);
    cursor->bits = 64 - (unsigned)__builtin_clzll((cursor->window_slots - 1) | 1);
}

/* Each step is one-to-one on `bits` bits; repeating until the result fits keeps it so. */
static size_t shuffled_index(const struct cursor *cursor)
{
    const uint64_t mask = (UINT64_C(1) << cursor->bits) - 1;
    const unsigned half = (cursor->bits + 1) / 2;
    uint64_t x = cursor->index;

    do {
        for (unsigned round = 0; round < 3; round++) {
            x = ((x ^ (cursor->key >> (16 * round))) * UINT64_C(0x9e3779b97f4a7c15)) & mask;
            x ^= x >> half;
        }
    } while (x >= cursor->window_slots);
    return x;
}

static void **take_line(struct cursor *cursor)
{
    /* Lines 0 and 1 are fetched as a pair on many processors, so they come half a lap apart. */
    static const size_t line_of_pass[MOST_PASSES] = {0, 2, 1, 3};
    const struct nml_chain *chain = cursor->chain;
    const size_t slot = cursor->window_start + shuffled_index(cursor);
    /* The line varies from slot to slot, so that every pass uses all sets and all channels. */
    const size_t line =
        line_of_pass[cursor->pass] ^ line_of_pass[nml_hash(slot) & (passes_of(chain) - 1)];

    if (++cursor->index == cursor->window_slots) {
        enter_window(cursor, cursor->pass, cursor->window_start + cursor->window_slots);
    }
    return (void **)(chain->data + slot * chain->slot_bytes + line * NML_LINE_BYTES);
}

/* The cursor at this offset into a lap, counting NML_LINE_BYTES for each load. */
static struct cursor cursor_at(const struct nml_chain *chain, size_t byte)
{
    const size_t slots = chain->size_bytes / chain->slot_bytes;
    const size_t position = byte / NML_LINE_BYTES;
    const size_t index = position % slots % (chain->window_bytes / chain->slot_bytes);
    struct cursor cursor = {.chain = chain};

    enter_window(&cursor, position / slots, position % slots - index);
    cursor.index = index;
    return cursor;
}

static struct nml_chain describe(void *data, size_t size_bytes, enum nml_pattern pattern,
                                 size_t stride_bytes, size_t window_bytes)
{
    const size_t slot_bytes = SLOT_BYTES % stride_bytes == 0 ? SLOT_BYTES : stride_bytes;
    const size_t whole_bytes = size_bytes / slot_bytes * slot_bytes;
    struct nml_chain chain = {
        .data = data,
        .size_bytes = whole_bytes,
        .pattern = pattern,
        .window_bytes =
            pattern == NML_PATTERN_WINDOWED ? NML_MAX(window_bytes, slot_bytes) : whole_bytes,
        .slot_bytes = slot_bytes,
        .stride_bytes = stride_bytes,
        .position = data,
    };

    if (pattern != NML_PATTERN_SEQUENTIAL) {
        struct cursor start = cursor_at(&chain, 0);

        chain.position = take_line(&start);
    }
    return chain;
}

struct nml_chain nml_chain_describe(void *data, size_t size_bytes, enum nml_pattern pattern)
{
    return describe(data, size_bytes, pattern, NML_LINE_BYTES, WINDOW_PAGES * nml_page_bytes());
}

struct nml_chain nml_chain_as_requested(const struct nml_mapping *buffer,
                                        const struct nml_request *request)
{
    return describe(buffer->data, buffer->size_bytes, request->pattern,
                    request->stride_bytes > 0 ? (size_t)request->stride_bytes : NML_LINE_BYTES,
                    request->window_bytes > 0 ? (size_t)request->window_bytes
                                              : WINDOW_PAGES * nml_page_bytes());
}

void nml_chain_record(const struct nml_chain *chain, struct nml_conditions *conditions)
{
    conditions->pattern = chain->pattern;
    conditions->stride_bytes =
        chain->pattern == NML_PATTERN_SEQUENTIAL ? NML_LINE_BYTES : (int64_t)chain->slot_bytes;
    if (chain->pattern == NML_PATTERN_WINDOWED) {
        conditions->window_bytes = (int64_t)chain->window_bytes;
    }
}

static void link_in_sequence(const void *state, size_t from_byte, size_t to_byte)
{
    const struct nml_chain *chain = state;

    for (size_t byte = from_byte; byte < to_byte; byte += NML_LINE_BYTES) {
        const size_t next = byte + NML_LINE_BYTES;

        *(void **)(chain->data + byte) = chain->data + (next < chain->size_bytes ? next : 0);
    }
}

static void link_run(const void *state, size_t from_byte, size_t to_byte)
{
    struct cursor cursor = cursor_at(state, from_byte);
    void **line = take_line(&cursor);

    for (size_t byte = from_byte; byte < to_byte; byte += NML_LINE_BYTES) {
        void **next = take_line(&cursor);

        *line = next;
        line = next;
    }
}

/* A shorter chain's whole windows are the same in this one, but for their very last pointer. */
static void link_shuffled(const void *state, size_t from_byte, size_t to_byte)
{
    const struct nml_chain *chain = state;
    const size_t pass_bytes = chain->size_bytes / chain->slot_bytes * NML_LINE_BYTES;
    const size_t same_slots =
        chain->linked_bytes / chain->window_bytes * (chain->window_bytes / chain->slot_bytes);
    const size_t same_bytes = same_slots > 0 ? (same_slots - 1) * NML_LINE_BYTES : 0;

    for (size_t pass = from_byte / pass_bytes * pass_bytes; pass < to_byte; pass += pass_bytes) {
        const size_t start = NML_MAX(from_byte, pass + same_bytes);
        const size_t end = NML_MIN(to_byte, pass + pass_bytes);

        if (start < end) {
            link_run(chain, start, end);
        }
    }
}

struct nml_setup_job nml_chain_linking(const struct nml_chain *chain)
{
    return (struct nml_setup_job){chain->pattern == NML_PATTERN_SEQUENTIAL ? link_in_sequence
                                                                           : link_shuffled,
                                  chain, lap_bytes(chain)};
}

/* The addresses first, so that nothing stands between the loads, and many are in flight. */
static void warm(const void *state, size_t from_byte, size_t to_byte)
{
    const struct nml_chain *chain = state;
    struct cursor cursor = cursor_at(chain, from_byte);
    const volatile char *lines[WARMED_AT_ONCE];

    for (size_t byte = from_byte; byte < to_byte;) {
        size_t count = 0;

        for (; count < NML_COUNT(lines) && byte < to_byte; byte += NML_LINE_BYTES) {
            lines[count++] = chain->pattern == NML_PATTERN_SEQUENTIAL ? chain->data + byte
                                                                      : (char *)take_line(&cursor);
        }
        for (size_t i = 0; i < count; i++) {
            (void)*lines[i];
        }
    }
}

struct nml_setup_job nml_chain_warming(const struct nml_chain *chain)
{
    return (struct nml_setup_job){warm, chain, lap_bytes(chain)};
}

static uint64_t chase(void *state, size_t thread, size_t effort)
{
    struct nml_chain *chain = state;

    (void)thread;
    chain->position = nml_chase(chain->position, effort * LOADS_PER_EFFORT);
    return effort * LOADS_PER_EFFORT;
}

struct nml_workload nml_chain_chasing(struct nml_chain *chain, const struct nml_mapping *buffer)
{
    return (struct nml_workload){
        .step = chase, .state = chain, .unit = NML_WORK_LOADS, .buffer = buffer};
}
