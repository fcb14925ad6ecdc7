#include "model/host/dimm.h"

#include <math.h>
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

struct nml_channel nml_channel_of(const struct nml_dimms *dimms, const struct nml_dimm *slot)
{
    struct nml_channel channel = {.starts_here = true};

    NML_FOR_EACH (other, *dimms) {
        if (other->socket == slot->socket && other->channel &&
            strcmp(other->channel, slot->channel) == 0) {
            channel.starts_here &= other >= slot;
            channel.slots++;
            channel.modules += other->size_bytes != 0;
            channel.dram_bytes += other->persistent ? 0 : NML_MAX(other->size_bytes, 0);
        }
    }
    return channel;
}

struct nml_population nml_population_of(const struct nml_dimms *dimms, int socket)
{
    struct nml_population population = {0};
    bool named = true;

    NML_FOR_EACH (slot, *dimms) {
        struct nml_channel channel;

        if (slot->socket != socket) {
            continue;
        }
        population.slots++;
        population.modules += slot->size_bytes != 0;
        named = named && slot->channel;
        channel = named ? nml_channel_of(dimms, slot) : (struct nml_channel){0};
        population.channels += channel.starts_here;
        population.filled_channels += channel.starts_here && channel.modules > 0;
        population.most_modules_in_channel =
            NML_MAX(population.most_modules_in_channel, channel.modules);
    }
    if (!named) {
        population.channels = NML_UNKNOWN;
        population.filled_channels = NML_UNKNOWN;
        population.most_modules_in_channel = NML_UNKNOWN;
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

struct nml_phrase nml_empty_channels_phrase(const struct nml_dimms *dimms, int socket)
{
    struct nml_phrase names = {{0}};

    NML_FOR_EACH (slot, *dimms) {
        if (slot->socket == socket && slot->channel) {
            const struct nml_channel channel = nml_channel_of(dimms, slot);

            if (channel.starts_here && channel.modules == 0) {
                nml_phrase_append(&names, ", ", slot->channel);
            }
        }
    }
    return names;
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

double nml_peak_bandwidth_gbs(const struct nml_dimms *dimms)
{
    int slowest_mts = INT_MAX;
    int channels = 0;

    NML_FOR_EACH (slot, *dimms) {
        if (slot->size_bytes != 0) {
            if (slot->size_bytes < 0 || !slot->channel || slot->speed_mts <= 0) {
                return NAN;
            }
            slowest_mts = NML_MIN(slowest_mts, slot->speed_mts);
        }
        if (slot->channel) {
            const struct nml_channel channel = nml_channel_of(dimms, slot);

            channels += channel.starts_here && channel.modules > 0;
        }
    }
    return channels > 0 ? NML_CHANNEL_GBS_PER_MTS * channels * slowest_mts : (double)NAN;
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
