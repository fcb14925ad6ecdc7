/* Boards whose slots are only numbered: which numbers share a channel, and which comes first. */
#pragma once

#include "model/host/machine.h"

/*
 * Gives the slots their channels, and their sockets if those are unknown. It changes nothing if no
 * row fits the names, their number and the processor.
 */
int nml_place_numbered_slots(struct nml_machine *machine);

/* The sockets of a board with so many slots, whose names do not say; 0 if they cannot be shared. */
int nml_guess_board_sockets(const struct nml_machine *machine);
