/* Puts together what several sources say of one machine. */
#pragma once

#include "model/snapshot.h"

/* -EINVAL if two settled snapshots describe different machines; the message says how theirs
 * differs. */
int nml_snapshot_compare(const struct nml_snapshot *ours, const struct nml_snapshot *theirs,
                         struct nml_error *error);

/* Moves what donor adds into snapshot, unless that comparison fails. */
int nml_snapshot_merge(struct nml_snapshot *snapshot, struct nml_snapshot *donor,
                       struct nml_error *error);
