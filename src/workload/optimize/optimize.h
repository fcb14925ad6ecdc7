/* Learn, place, prove, and keep only a gain. */
#pragma once

#include "model/snapshot.h"
#include "place/undo.h"
#include "workload/optimize/meter.h"

enum nml_resolve {
    NML_KEEP_IF_FASTER,
    NML_KEEP_UNPROVEN,
    NML_ONLY_PLAN,
};

/*
 * After a look: plans for the chosen groups, tries that, and fills the snapshot's optimization.
 * chosen has an entry for each group; those that show no progress are taken out. If a placement is
 * kept, `kept` gets its saved record. The caller has set kept->mover, and started a guard.
 */
int nml_decide(const struct nml_root *root, struct nml_snapshot *snapshot, struct nml_meter *meter,
               enum nml_resolve resolve, bool *chosen, struct nml_moves *kept,
               struct nml_error *error);

/* A look and a decision, with a guard. After -EINTR the snapshot has what was finished. */
int nml_optimize(struct nml_snapshot *snapshot, const struct nml_selector *target,
                 struct nml_meter *meter, enum nml_resolve resolve, struct nml_error *error);

/* Takes back what optimize kept for the target or, if that has no kind, for any. */
int nml_optimize_undo(const struct nml_selector *target, struct nml_undone *undone,
                      struct nml_error *error);
