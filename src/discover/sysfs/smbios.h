/* The memory devices and the processors of the SMBIOS table. Serial numbers are never read. */
#pragma once

#include "model/host/machine.h"

/* Adds the slots, and what the machine lacks of its processors. It stops at a malformed record. */
int nml_smbios_read_slots(const unsigned char *table, size_t length, struct nml_machine *machine);
