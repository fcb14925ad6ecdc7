/* From pairs of threads to the program's own groups, whose number and sizes are not known. */
#pragma once

#include "model/programs/sharing.h"

/* Replaces the groups. Each lists its threads by id, and they come in the order of their first. */
int nml_find_thread_groups(struct nml_sharing *sharing);
