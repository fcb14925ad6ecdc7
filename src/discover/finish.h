#pragma once

#include "model/snapshot.h"

/* The last step of every source: sorts, counts, and warns where the description is unsound. */
int nml_discovery_finish(struct nml_snapshot *snapshot);
