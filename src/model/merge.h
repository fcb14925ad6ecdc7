/* Combines what several sources say about one machine. */
#pragma once

#include "model/snapshot.h"

#define NML_MOST_PASTED_PROCESSES 1024

/*
 * -EINVAL if the snapshots describe different machines; the message says how theirs differs. Both
 * must have been through nml_machine_settle.
 */
int nml_snapshot_compare(const struct nml_snapshot *ours, const struct nml_snapshot *theirs,
                         struct nml_error *error);

/* Moves what donor adds into snapshot, unless that comparison fails. */
int nml_snapshot_merge(struct nml_snapshot *snapshot, struct nml_snapshot *donor,
                       struct nml_error *error);
