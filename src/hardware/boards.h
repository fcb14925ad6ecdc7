/* Boards whose slots are only numbered: which numbers share a channel, and which comes first. */
#pragma once

#include "hardware/platforms.h"

/*
 * Gives the slots their channels, and their sockets if those are unknown. It changes nothing if no
 * row fits the names, their number and the processor, whose channels must be known.
 */
int nml_place_numbered_slots(struct nml_machine *machine, const struct nml_platform *platform);
