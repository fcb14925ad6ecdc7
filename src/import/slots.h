/* SMBIOS memory devices, however they came: from the table, from udev or from dmidecode. */
#pragma once

#include "model/host/machine.h"

/* Texts may be empty, and numbers 0, where firmware does not say. */
struct nml_slot_record {
    struct nml_phrase locator;
    struct nml_phrase bank;
    struct nml_phrase type;
    /* 0 for an empty slot; NML_UNKNOWN. */
    int64_t size_bytes;
    int64_t ranks;
    int64_t speed_mts;
    int64_t rated_mts;
    bool persistent;
};

/* Passes over what is no DIMM slot, such as a flash chip. -ERANGE: too many. */
int nml_add_slot(struct nml_machine *machine, const struct nml_slot_record *record);

/* Works out the sockets and channels from the names of all the slots. Where they do not tell,
 * unknown. */
int nml_place_slots(struct nml_machine *machine);
