#pragma once

#include "model/snapshot.h"

/* Both snapshots have been diagnosed. What only one of them knows is no change. */
int nml_diff_snapshots(const struct nml_snapshot *before, const struct nml_snapshot *after,
                       struct nml_diff *diff);

/* Its step for the figures. */
int nml_diff_measurements(const struct nml_snapshot *before, const struct nml_snapshot *after,
                          struct nml_diff *diff);
