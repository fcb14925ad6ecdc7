/* Finds the pipe, eventfd or connection behind each descriptor that threads were seen to use. */
#pragma once

#include "workload/sharing/evidence.h"

/* For a process whose calls could not be seen: its one active thread gets all its descriptors. */
int nml_assume_descriptors(struct nml_evidence *evidence, const struct nml_subject *thread);

/* Gives such clues their objects. *missed is set if a Unix socket's peer could not be asked for. */
int nml_find_channels(struct nml_evidence *evidence, bool *missed);
