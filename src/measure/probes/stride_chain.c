#include "measure/probes/stride_chain.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/units.h"
#include "measure/kernels/scalar.h"

size_t nml_stride_next_size(size_t size_bytes)
{
    if (size_bytes < NML_KIB) {
        return size_bytes + 512;
    }
    if (size_bytes < 32 * NML_KIB) {
        return size_bytes + (size_bytes < 4 * NML_KIB ? NML_KIB : 2 * NML_KIB);
    }
    return size_bytes + ((size_t)1 << (63 - __builtin_clzll(size_bytes))) / 8;
}

int nml_stride_chain_open(struct nml_stride_chain *chain, const struct nml_mapping *buffer,
                          size_t stride_bytes, bool thrash)
{
    const size_t count = buffer->size_bytes / nml_page_bytes();

    *chain = (struct nml_stride_chain){
        .data = buffer->data, .stride_bytes = stride_bytes, .thrash = thrash};
    if (!thrash) {
        return 0;
    }
    chain->pages = calloc(count + 1, sizeof(*chain->pages));
    for (size_t i = 0; chain->pages && i < count; i++) {
        const size_t other = nml_hash(i) % (i + 1);

        chain->pages[i] = chain->pages[other];
        chain->pages[other] = (uint32_t)i;
    }
    return chain->pages ? 0 : -ENOMEM;
}

void nml_stride_chain_close(struct nml_stride_chain *chain)
{
    free(chain->pages);
    free(chain->slots);
    *chain = (struct nml_stride_chain){0};
}

/* Numbers beyond the count are skipped, so that any count gives one complete cycle. */
static uint32_t *new_bit_reversed(size_t count)
{
    uint32_t *order = calloc(count, sizeof(*order));
    const size_t top_bit = (size_t)1 << (63 - __builtin_clzll((count - 1) | 1));
    size_t reversed = 0;

    for (size_t taken = 0; order && taken < count;) {
        size_t bit = top_bit;

        if (reversed < count) {
            order[taken++] = (uint32_t)reversed;
        }
        for (; reversed & bit; bit /= 2) {
            reversed ^= bit;
        }
        reversed |= bit;
    }
    return order;
}

static void **address_of(const struct nml_stride_chain *chain, size_t load, size_t page_bytes)
{
    size_t offset;

    if (chain->page_count > 0) {
        const size_t page = load % chain->page_count;
        const size_t lap = load / chain->page_count;

        offset = chain->pages[page] * page_bytes +
                 chain->slots[(lap + page) % chain->slot_count] * chain->stride_bytes;
    } else {
        offset = (chain->slots ? chain->slots[load] : load) * chain->stride_bytes;
    }
    return (void **)(chain->data + offset);
}

int nml_stride_chain_resize(struct nml_stride_chain *chain, size_t size_bytes)
{
    const size_t page_bytes = nml_page_bytes();
    const bool paged =
        chain->thrash && size_bytes % page_bytes == 0 && chain->stride_bytes <= page_bytes;

    chain->page_count = paged ? size_bytes / page_bytes : 0;
    chain->slot_count = (paged ? page_bytes : size_bytes) / chain->stride_bytes;
    chain->loads = chain->slot_count * NML_MAX(chain->page_count, 1);
    if (chain->thrash) {
        free(chain->slots);
        chain->slots = new_bit_reversed(chain->slot_count);
        if (!chain->slots) {
            return -ENOMEM;
        }
    }
    chain->position = address_of(chain, 0, page_bytes);
    return 0;
}

/* Both jobs count a line's bytes for each load. */
static void link_loads(const void *state, size_t from_byte, size_t to_byte)
{
    const struct nml_stride_chain *chain = state;
    const size_t page_bytes = nml_page_bytes();
    void **line = address_of(chain, from_byte / NML_LINE_BYTES, page_bytes);

    for (size_t load = from_byte / NML_LINE_BYTES; load < to_byte / NML_LINE_BYTES; load++) {
        void **next = address_of(chain, load + 1 < chain->loads ? load + 1 : 0, page_bytes);

        *line = next;
        line = next;
    }
}

static void warm_loads(const void *state, size_t from_byte, size_t to_byte)
{
    const size_t page_bytes = nml_page_bytes();

    for (size_t load = from_byte / NML_LINE_BYTES; load < to_byte / NML_LINE_BYTES; load++) {
        (void)*(void *volatile *)address_of(state, load, page_bytes);
    }
}

struct nml_setup_job nml_stride_chain_linking(const struct nml_stride_chain *chain)
{
    return (struct nml_setup_job){link_loads, chain, chain->loads * NML_LINE_BYTES};
}

struct nml_setup_job nml_stride_chain_warming(const struct nml_stride_chain *chain)
{
    return (struct nml_setup_job){warm_loads, chain, chain->loads * NML_LINE_BYTES};
}
