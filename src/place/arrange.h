/* Switches threads between placements, under one saved record. */
#pragma once

#include "model/programs/sharing.h"
#include "place/undo.h"

#define NML_NO_PLACEMENT SIZE_MAX

/*
 * Records each thread that any of the placements moves, and saves that. It moves nothing. The
 * caller has set moves->mover.
 */
int nml_record_placements(const struct nml_root *root, const struct nml_sharing *sharing,
                          const struct nml_proposal *const *placements, size_t count,
                          struct nml_moves *moves, struct nml_error *error);

/*
 * Puts the threads as one of the `count` recorded placements has them or, with NML_NO_PLACEMENT, as
 * they were. One that someone else has moved meanwhile is left alone.
 */
int nml_arrange(const struct nml_root *root, const struct nml_moves *moves, size_t placement,
                size_t count, struct nml_error *error);

/* Undoes this user's records of optimize that have any process of the service; with NULL, all. */
int nml_undo_optimized(const struct nml_root *root, const struct nml_service *service,
                       struct nml_undone *undone, struct nml_error *error);
