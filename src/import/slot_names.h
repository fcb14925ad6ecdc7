/* What the names of memory slots say by themselves, whatever the processor. */
#pragma once

#include "model/host/dimm.h"

/*
 * Sets each slot's socket, channel and position afresh, to unknown where the names do not say.
 * *fault: how the names contradict each other, or NULL.
 */
int nml_read_slot_names(struct nml_dimms *dimms, const char **fault);
