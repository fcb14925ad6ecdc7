/* The last step in reading DIMM slots, since another source may name the processor. */
#pragma once

#include "model/snapshot.h"

/* Places the slots afresh, also those of a saved snapshot, and warns of a table that is wrong. */
int nml_load_slots(struct nml_snapshot *snapshot);
