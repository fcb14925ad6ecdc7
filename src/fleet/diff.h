/* Compares two snapshots. */
#pragma once

#include "model/snapshot.h"

/* Both must have been diagnosed. A fact that only one of them has does not count as a change. */
int nml_diff_snapshots(const struct nml_snapshot *before, const struct nml_snapshot *after,
                       struct nml_diff *diff);

/* The part of that which compares measurements. */
int nml_diff_measurements(const struct nml_snapshot *before, const struct nml_snapshot *after,
                          struct nml_diff *diff);
