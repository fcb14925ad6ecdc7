#include "import/slots.h"

#include <errno.h>
#include <string.h>

#include "base/units.h"
#include "import/slot_names.h"
#include "model/host/slot_name.h"

#define SMALLEST_DIMM_BYTES (64 * NML_MIB)
#define FASTEST_MTS 100000
#define FEWEST_SERVER_SLOTS 4

static const char *known_text(const struct nml_phrase *text)
{
    static const char fillers[] = "Not Specified|Unknown|None|Other|<OUT OF SPEC>|<BAD INDEX>";

    return text->text[0] && !nml_string_has_word(fillers, "|", text->text) ? text->text : NULL;
}

static int known_speed(int64_t mts)
{
    return mts > 0 && mts < FASTEST_MTS ? (int)mts : NML_UNKNOWN;
}

int nml_add_slot(struct nml_machine *machine, const struct nml_slot_record *record)
{
    const bool filled = record->size_bytes != 0;
    struct nml_dimm *dimm;

    if ((record->size_bytes > 0 && record->size_bytes < SMALLEST_DIMM_BYTES) ||
        nml_string_has_word("Flash ROM EEPROM FEPROM EPROM", " ", record->type.text) ||
        nml_string_starts_with(record->type.text, "HBM") || strstr(record->locator.text, "CXL")) {
        return 0;
    }
    if (machine->dimms.count == NML_MOST_DIMMS) {
        return -ERANGE;
    }
    dimm = nml_record_add(&nml_dimm_schema, &machine->dimms);
    if (!dimm || nml_string_set(&dimm->locator, known_text(&record->locator)) < 0 ||
        nml_string_set(&dimm->bank, known_text(&record->bank)) < 0) {
        return -ENOMEM;
    }
    dimm->size_bytes = record->size_bytes <= 1024 * NML_GIB * 64 ? record->size_bytes : NML_UNKNOWN;
    if (!filled) {
        return 0;
    }
    dimm->persistent = record->persistent;
    dimm->ranks = record->ranks > 0 && record->ranks < 16 ? (int)record->ranks : NML_UNKNOWN;
    dimm->rated_mts = known_speed(record->rated_mts);
    dimm->speed_mts = known_speed(record->speed_mts);
    /* Older firmware gives the clock, half the transfer rate, which would look like a slow DIMM. */
    if (2 * dimm->speed_mts <= dimm->rated_mts + 2) {
        dimm->speed_mts = NML_UNKNOWN;
    }
    return nml_string_set(&dimm->type, known_text(&record->type));
}

int nml_finish_slots(struct nml_machine *machine, bool whole)
{
    const char *fault;

    if (machine->dimms.count == 0) {
        return 0;
    }
    machine->dimms_listed = whole ? NML_ALL_SLOTS : NML_SOME_SLOTS;
    return nml_read_slot_names(&machine->dimms, &fault);
}

bool nml_slots_seem_missing(const struct nml_dimms *dimms, bool start_known)
{
    const struct nml_dimm *first = dimms->items;
    const struct nml_dimm *last = first + dimms->count - 1;
    size_t in_first_socket = 0;
    size_t in_last_socket = 0;
    size_t in_later_sockets = 0;
    bool has_first_channel = false;
    struct nml_slot_name parts = NML_NO_SLOT_NAME;
    const bool dell = nml_slot_name_matches("l#|DIMM_l#", last->locator, &parts) && !last->bank;

    NML_FOR_EACH (dimm, *dimms) {
        in_first_socket += dimm->socket == first->socket;
        in_last_socket += dimm->socket == last->socket;
        in_later_sockets += dimm->socket > 0;
        has_first_channel |=
            !dimm->channel || (dimm->socket == first->socket && strchr("Aa01", *dimm->channel));
    }
    /* Dell's smaller boards give the second socket fewer slots. */
    if (in_first_socket < in_last_socket ||
        (in_first_socket > in_last_socket && !(start_known && dell)) ||
        in_later_sockets == dimms->count) {
        return true;
    }
    if (!start_known && (dimms->count < FEWEST_SERVER_SLOTS || !has_first_channel)) {
        return true;
    }
    /* Boards give a second slot to all channels, or to the first ones. */
    if (first->channel && last->channel && dimms->count > 1) {
        const int first_slots = nml_channel_of(dimms, first).slots;
        const int last_slots = nml_channel_of(dimms, last).slots;

        return first_slots < last_slots ||
               (last_slots < first_slots &&
                (dimms->count - (size_t)last_slots) % (size_t)first_slots == 0 &&
                last[-last_slots].channel &&
                nml_channel_of(dimms, last - last_slots).slots == first_slots);
    }
    return false;
}
