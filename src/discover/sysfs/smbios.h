/* The memory devices of the SMBIOS table. Serial numbers are never read. */
#pragma once

#include "model/host/machine.h"

/* Adds the slots of any number of whole structures. It stops at the first that is malformed. */
int nml_smbios_read_slots(const unsigned char *table, size_t length, struct nml_machine *machine);
