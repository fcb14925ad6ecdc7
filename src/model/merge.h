/* Puts together what several sources say of one machine. */
#pragma once

#include "model/snapshot.h"

/*
 * Moves what donor adds into snapshot; both must be settled. -EINVAL, with nothing moved, if they
 * describe different machines; the message then says how donor differs.
 */
int nml_snapshot_merge(struct nml_snapshot *snapshot, struct nml_snapshot *donor,
                       struct nml_error *error);
