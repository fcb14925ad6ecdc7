/* Why a DIMM may run slower than both its rating and its processor's top rate. */
#pragma once

#include "model/host/machine.h"

/*
 * The rate that this DIMM reaches with the machine's processor, on any board that is set up for
 * speed, with so many DIMMs in the channel. 0 if unknown.
 */
int nml_assured_mts(const struct nml_machine *machine, const struct nml_dimm *dimm,
                    int dimms_in_channel);
