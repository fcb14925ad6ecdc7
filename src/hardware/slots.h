/* What the processor adds to the names of memory slots. */
#pragma once

#include "model/host/machine.h"

/*
 * Completes the sockets, channels and positions that the names of all the slots gave. *fault: why
 * no running machine can have this table; otherwise it is left alone.
 */
int nml_place_slots(struct nml_machine *machine, const char **fault);
