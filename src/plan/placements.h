/* From the groups of a snapshot's sharing to the placements that are worth a try. */
#pragma once

#include "model/snapshot.h"

/*
 * Replaces the snapshot's optimization. It places the groups for which `chosen` is true or, given
 * NULL, all. If there is no placement, the doubt says why; otherwise the first is the chosen one.
 */
int nml_plan_placements(struct nml_snapshot *snapshot, const bool *chosen);

/* Each thread that the placements move, on the CPU where it last ran. Release the placement.
 */
int nml_plan_as_found(const struct nml_snapshot *snapshot, struct nml_proposal *placement);
