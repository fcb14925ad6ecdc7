/* DIMM slots from SMBIOS records, whether read from the table, from udev or from dmidecode. */
#pragma once

#include "model/host/machine.h"

/* Texts may be empty, and numbers 0, where firmware does not say. */
struct nml_slot_record {
    struct nml_phrase locator;
    struct nml_phrase bank;
    struct nml_phrase type;
    /* 0 for an empty slot; NML_UNKNOWN if not given. */
    int64_t size_bytes;
    int64_t ranks;
    int64_t speed_mts;
    int64_t rated_mts;
    bool persistent;
};

/* Skips a record that is not a DIMM slot, such as a flash chip. -ERANGE: too many slots. */
int nml_add_slot(struct nml_machine *machine, const struct nml_slot_record *record);

/* After the last slot: reads what the names say. */
int nml_finish_slots(struct nml_machine *machine, bool whole);

/* Whether the names of placed slots show that the list was cut, at its end or else at its start. */
bool nml_slots_seem_missing(const struct nml_dimms *dimms, bool start_known);
