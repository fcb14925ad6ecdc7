#include "hardware/slots.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "hardware/boards.h"
#include "hardware/platforms.h"
#include "hardware/processors.h"
#include "model/host/topology.h"

/* The smallest boards have 4 slots for the 12 channels of an EPYC 9004. */
#define MOST_CHANNELS_PER_SLOT 3

static int count_filled_sockets(const struct nml_dimms *dimms)
{
    struct nml_idset sockets = {0};

    NML_FOR_EACH (dimm, *dimms) {
        if (dimm->socket >= 0 && dimm->size_bytes != 0) {
            nml_idset_add(&sockets, dimm->socket);
        }
    }
    return nml_idset_count(&sockets);
}

static bool fills_absent_sockets(const struct nml_machine *machine)
{
    return machine->counts.packages > 0 &&
           count_filled_sockets(&machine->dimms) > machine->counts.packages;
}

static void set_sockets(struct nml_dimms *dimms, int socket)
{
    NML_FOR_EACH (dimm, *dimms) {
        dimm->socket = socket;
    }
}

static int letter_of(const struct nml_dimm *dimm)
{
    const char *name = dimm->channel;

    return name && name[0] >= 'A' && name[0] <= 'Z' && !name[1] ? name[0] - 'A' : NML_UNKNOWN;
}

/* ASUS, Cisco and Fujitsu letter the channels on through the sockets, and may leave out I and O. */
static void share_out_letters(struct nml_machine *machine, int socket_channels)
{
    unsigned letters = 0;
    int channels;
    int sockets;

    NML_FOR_EACH (dimm, machine->dimms) {
        letters |= letter_of(dimm) >= 0 ? 1U << letter_of(dimm) : 0;
    }
    channels = __builtin_popcount(letters);
    sockets = NML_MAX(machine->counts.packages,
                      NML_MAX((channels + socket_channels - 1) / socket_channels, 1));
    if (channels % sockets != 0 || (channels == 0 && sockets > 1)) {
        return;
    }
    NML_FOR_EACH (dimm, machine->dimms) {
        dimm->socket =
            sockets > 1 && letter_of(dimm) >= 0
                ? __builtin_popcount(letters & ((1U << letter_of(dimm)) - 1)) / (channels / sockets)
                : 0;
    }
    /* Then the board has letters for a larger processor, as TRX50 boards do. */
    if (fills_absent_sockets(machine)) {
        set_sockets(&machine->dimms, machine->counts.packages == 1 ? 0 : NML_UNKNOWN);
    }
}

/* How firmware that names only the filled slots lists them all: by socket, channel and position. */
struct grid {
    int channels;
    int depth;
    /* The letters run on through the sockets, rather than start again in each. */
    bool run_on;
};

static int letter_in(const struct grid *grid, int index)
{
    return grid->run_on ? index / grid->depth : index / grid->depth % grid->channels;
}

static bool agrees_with_names(const struct grid *grid, const struct nml_dimms *dimms)
{
    const int socket_slots = grid->channels * grid->depth;

    for (int i = 0; i < (int)dimms->count; i++) {
        const struct nml_dimm *dimm = &dimms->items[i];

        if (dimm->channel ? letter_of(dimm) != letter_in(grid, i) ||
                                (dimm->socket >= 0 && dimm->socket != i / socket_slots)
                          : dimm->size_bytes != 0) {
            return false;
        }
    }
    return (int)dimms->count % socket_slots == 0 &&
           letter_in(grid, (int)dimms->count - 1) <= 'Z' - 'A';
}

/* The board may well lack some of these slots, so their channels are only assumed. */
static int place_nameless_slots(struct nml_machine *machine, int channels)
{
    struct nml_dimms *dimms = &machine->dimms;
    int rc = 0;

    for (int i = 0; i < 2 * NML_MOST_DIMMS_IN_CHANNEL; i++) {
        const struct grid grid = {channels, NML_MOST_DIMMS_IN_CHANNEL - i / 2, i % 2 == 0};

        if ((int)dimms->count / (channels * grid.depth) >= machine->counts.packages &&
            agrees_with_names(&grid, dimms)) {
            for (int j = 0; rc == 0 && j < (int)dimms->count; j++) {
                struct nml_dimm *dimm = &dimms->items[j];
                const char letter[] = {(char)('A' + letter_in(&grid, j)), '\0'};

                dimm->socket = j / (channels * grid.depth);
                dimm->position = j % grid.depth;
                dimm->channel_assumed = NML_YES;
                rc = nml_string_set(&dimm->channel, letter);
            }
            break;
        }
    }
    return rc;
}

/*
 * What holds for only some of the slots would make the rest look like another socket's. Where the
 * chipset has the memory, the B of "B1" may be a riser and the 1 of "1A" a pair of slots.
 */
static void drop_doubtful_places(struct nml_dimms *dimms, bool shares_a_bus)
{
    bool sockets = !shares_a_bus;
    bool channels = true;

    NML_FOR_EACH (dimm, *dimms) {
        sockets = sockets && dimm->socket >= 0;
        channels = channels && dimm->channel && (!shares_a_bus || letter_of(dimm) >= 0);
    }
    NML_FOR_EACH (dimm, *dimms) {
        dimm->socket = sockets ? dimm->socket : NML_UNKNOWN;
        if (!channels) {
            nml_string_set(&dimm->channel, NULL);
            dimm->position = NML_UNKNOWN;
        }
    }
}

/* The slot before this one in a channel of two, or NULL. */
static struct nml_dimm *partner_of(struct nml_dimms *dimms, const struct nml_dimm *slot)
{
    NML_FOR_EACH (other, *dimms) {
        if (slot->position == 1 && other->position == 0 && other->socket == slot->socket &&
            strcmp(other->channel, slot->channel) == 0) {
            return other;
        }
    }
    return NULL;
}

static bool is_zen(const struct nml_machine *machine)
{
    return machine->model && (strstr(machine->model, "EPYC") || strstr(machine->model, "Ryzen"));
}

/*
 * Names do not say whether A1 or A2 is filled first, and makers differ. The lone modules of a
 * machine that runs do say; without any, AMD's boards begin with the second (source: linuxhw/DMI).
 */
static void settle_fill_order(struct nml_machine *machine)
{
    bool second_first = is_zen(machine);

    NML_FOR_EACH (slot, machine->dimms) {
        const struct nml_dimm *first = partner_of(&machine->dimms, slot);

        if (slot->position > 1 || (first && first->size_bytes != 0 && slot->size_bytes == 0)) {
            return;
        }
        second_first = second_first || (first && first->size_bytes == 0 && slot->size_bytes != 0);
    }
    /* Marked first, so that no pair is swapped twice. */
    NML_FOR_EACH (slot, machine->dimms) {
        struct nml_dimm *first = second_first ? partner_of(&machine->dimms, slot) : NULL;

        if (first) {
            first->position = 2;
            slot->position = 0;
        }
    }
    NML_FOR_EACH (slot, machine->dimms) {
        slot->position = NML_MIN(slot->position, 1);
    }
}

static int place(struct nml_machine *machine, const struct nml_platform *platform)
{
    size_t placed = 0;

    NML_FOR_EACH (dimm, machine->dimms) {
        placed += dimm->channel != NULL;
    }
    if (placed < machine->dimms.count) {
        if (platform->channels == 0) {
            return 0;
        }
        return placed == 0 ? nml_place_numbered_slots(machine, platform)
                           : place_nameless_slots(machine, platform->channels);
    }
    if (machine->dimms.items->socket < 0 && platform->channels > 0) {
        share_out_letters(machine, platform->channels);
    }
    settle_fill_order(machine);
    return 0;
}

/* coreboot, for one, lists only the filled slots and counts only those. */
static bool omits_empty_slots(const struct nml_machine *machine, int channels)
{
    const int sockets = NML_MAX(machine->counts.packages, count_filled_sockets(&machine->dimms));

    NML_FOR_EACH (dimm, machine->dimms) {
        if (dimm->size_bytes == 0) {
            return false;
        }
    }
    return (int64_t)machine->dimms.count * MOST_CHANNELS_PER_SLOT <
           (int64_t)channels * NML_MAX(sockets, 1);
}

/* Memory that is not in a slot, such as HBM or CXL, is in nodes without CPUs. */
static bool lists_too_little_memory(const struct nml_machine *machine)
{
    double unlisted_bytes = 0;

    NML_FOR_EACH (node, machine->nodes) {
        unlisted_bytes += nml_node_has_cpus(node) ? (double)NML_MAX(node->memory_bytes, 0) : 0;
    }
    NML_FOR_EACH (dimm, machine->dimms) {
        unlisted_bytes -= dimm->size_bytes < 0 ? (double)INFINITY : (double)dimm->size_bytes;
    }
    return unlisted_bytes > NML_GIB;
}

/* The first half of a list can pass for a smaller board with as many sockets. */
static bool may_lack_last_socket(const struct nml_machine *machine, int channels, bool named_socket)
{
    const struct nml_dimm *first = machine->dimms.items;
    const int listed = nml_population_of(&machine->dimms, first->socket).channels;

    return machine->dimms_uncounted == NML_YES && machine->counts.packages > 1 &&
           (named_socket ? first->socket < 0 : listed > 0 && listed < channels);
}

int nml_place_slots(struct nml_machine *machine, const char **fault)
{
    const struct nml_platform *platform = nml_platform_of(machine);
    const bool named_socket = machine->dimms.items->socket >= 0;
    const int rc = machine->dimms_listed == NML_ALL_SLOTS ? place(machine, platform) : 0;
    bool filled = false;

    drop_doubtful_places(&machine->dimms, nml_processor_of(machine)->shares_a_bus);
    /* Dell's R910 has two lettered risers for each socket. */
    if (platform->slots_irrelevant && fills_absent_sockets(machine)) {
        set_sockets(&machine->dimms, NML_UNKNOWN);
    }
    NML_FOR_EACH (dimm, machine->dimms) {
        filled = filled || dimm->size_bytes != 0;
    }
    if (!filled) {
        *fault = "it shows every slot as empty";
    } else if (fills_absent_sockets(machine)) {
        *fault = "it shows DIMMs in a socket that has no processor";
    } else if (omits_empty_slots(machine, platform->channels)) {
        *fault = "it lists too few slots for this processor, and no empty one";
    } else if (lists_too_little_memory(machine)) {
        *fault = "it lists less memory than the nodes have";
    } else if (may_lack_last_socket(machine, platform->channels, named_socket)) {
        *fault = "it seems to lack the slots of a socket";
    }
    return rc;
}
