#include "model/host/dimm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "model/host/machine.h"

static const char *const listings[] = {
    [NML_SOME_SLOTS] = "some",
    [NML_FILLED_SLOTS] = "filled",
    [NML_ALL_SLOTS] = "all",
};
const struct nml_names nml_dimm_listing_names = NML_NAMES(listings);

static const struct nml_field dimm_fields[] = {
    NML_FIELD(nml_dimm, locator, NML_NULLABLE),
    NML_FIELD(nml_dimm, bank, NML_NULLABLE),
    NML_FIELD(nml_dimm, socket, NML_NULLABLE),
    NML_FIELD(nml_dimm, channel, NML_NULLABLE),
    NML_FIELD(nml_dimm, size_bytes, NML_NULLABLE),
    NML_FIELD(nml_dimm, type, NML_NULLABLE),
    NML_FIELD(nml_dimm, persistent, NML_NULLABLE),
    NML_FIELD(nml_dimm, ranks, NML_NULLABLE),
    NML_FIELD(nml_dimm, speed_mts, NML_NULLABLE),
    NML_FIELD(nml_dimm, rated_mts, NML_NULLABLE),
    NML_FIELD(nml_dimm, paired, NML_OPTIONAL),
    NML_FIELD(nml_dimm, position, NML_OPTIONAL),
    NML_FIELD(nml_dimm, channel_assumed, NML_OPTIONAL),
};
const struct nml_schema nml_dimm_schema = NML_SCHEMA(nml_dimm, dimm_fields, NML_MOST_DIMMS);

bool nml_share_channel(const struct nml_dimm *a, const struct nml_dimm *b)
{
    return a->socket == b->socket && a->channel && b->channel &&
           strcmp(a->channel, b->channel) == 0;
}

struct nml_channel nml_channel_of(const struct nml_dimms *dimms, const struct nml_dimm *slot)
{
    struct nml_channel channel = {.starts_here = true};

    NML_FOR_EACH (other, *dimms) {
        if (nml_share_channel(other, slot)) {
            channel.starts_here &= other >= slot;
            channel.slots++;
            channel.modules += other->size_bytes != 0;
            channel.dram_bytes += other->persistent ? 0 : NML_MAX(other->size_bytes, 0);
        }
    }
    return channel;
}

static int compare_slots(const void *left, const void *right)
{
    const struct nml_dimm *a = *(const struct nml_dimm *const *)left;
    const struct nml_dimm *b = *(const struct nml_dimm *const *)right;

    if (a->socket != b->socket) {
        return a->socket < b->socket ? -1 : 1;
    }
    if (nml_share_channel(a, b) && a->position != b->position) {
        return a->position < b->position ? -1 : 1;
    }
    if (!nml_share_channel(a, b) && (a->channel || b->channel)) {
        return a->channel && b->channel ? strverscmp(a->channel, b->channel) : a->channel ? 1 : -1;
    }
    return (a > b) - (a < b);
}

void nml_sort_slots(const struct nml_dimm **slots, size_t count)
{
    qsort((void *)slots, count, sizeof(const struct nml_dimm *), compare_slots);
}

struct nml_population nml_population_of(const struct nml_dimms *dimms, int socket)
{
    const struct nml_dimm *slots[NML_MOST_DIMMS];
    const struct nml_dimm *last_filled = NULL;
    struct nml_population population = {0};
    bool named = true;

    NML_FOR_EACH (slot, *dimms) {
        if (slot->socket == socket && population.slots < NML_MOST_DIMMS) {
            slots[population.slots++] = slot;
            population.modules += slot->size_bytes != 0;
            named = named && slot->channel;
        }
    }
    if (!named) {
        population.channels = population.filled_channels = NML_UNKNOWN;
        return population;
    }
    nml_sort_slots(slots, (size_t)population.slots);
    for (int i = 0; i < population.slots; i++) {
        population.channels += i == 0 || !nml_share_channel(slots[i - 1], slots[i]);
        if (slots[i]->size_bytes != 0) {
            population.filled_channels += !last_filled || !nml_share_channel(last_filled, slots[i]);
            last_filled = slots[i];
        }
    }
    return population;
}

bool nml_next_socket(const struct nml_dimms *dimms, int *socket)
{
    const int after = *socket;
    bool found = false;

    NML_FOR_EACH (slot, *dimms) {
        if (slot->socket > after && (!found || slot->socket < *socket)) {
            *socket = slot->socket;
            found = true;
        }
    }
    return found;
}

struct nml_phrase nml_modules_phrase(const struct nml_dimms *dimms, int socket)
{
    struct nml_phrase modules = {{0}};

    NML_FOR_EACH (slot, *dimms) {
        bool first = slot->socket == socket && slot->size_bytes != 0;
        int count = 0;

        for (size_t i = 0; first && i < dimms->count; i++) {
            const struct nml_dimm *other = &dimms->items[i];

            if (other->socket == socket && other->size_bytes == slot->size_bytes &&
                other->persistent == slot->persistent) {
                first = other >= slot;
                count++;
            }
        }
        if (first) {
            const struct nml_phrase size = nml_size_phrase(slot->size_bytes);

            nml_phrase_append(&modules, ", ",
                              nml_phrase_of(slot->persistent ? TR("%d x %s persistent") : "%d x %s",
                                            count, size.text)
                                  .text);
        }
    }
    return modules;
}

double nml_socket_peak_gbs(const struct nml_machine *machine, int socket)
{
    const struct nml_dimms *dimms = &machine->dimms;
    int slowest_mts = INT_MAX;
    int channels;

    if (machine->dimms_listed == NML_SOME_SLOTS || dimms->count == 0) {
        return NAN;
    }
    if (socket == 0 && machine->counts.packages == 1 && dimms->items[0].socket < 0) {
        socket = NML_UNKNOWN;
    }
    NML_FOR_EACH (slot, *dimms) {
        if (slot->socket == socket && slot->size_bytes != 0) {
            slowest_mts = NML_MIN(slowest_mts, slot->size_bytes > 0 ? slot->speed_mts : 0);
        }
    }
    channels = nml_population_of(dimms, socket).filled_channels;
    return channels > 0 && slowest_mts > 0 ? NML_CHANNEL_GBS_PER_MTS * channels * slowest_mts
                                           : (double)NAN;
}
