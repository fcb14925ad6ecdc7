/* Alternates the old placement and the new ones in shuffled windows, and judges each. */
#pragma once

#include "model/snapshot.h"
#include "workload/optimize/meter.h"

/*
 * Sets the verdicts in the snapshot's optimization, and chooses the best placement. Whatever it
 * returns, the threads are as they were, or the error says that they are not.
 */
int nml_prove(const struct nml_root *root, struct nml_snapshot *snapshot, struct nml_meter *meter,
              struct nml_error *error);
