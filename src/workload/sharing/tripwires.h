/*
 * A pointer that most threads have may be an array's base, or a leftover from before a fork; one
 * that is seen rarely may be chance. Hardware breakpoints on the words behind it tell who really
 * touches them.
 */
#pragma once

#include "workload/sharing/windows.h"

/* Starts as {0}. */
struct nml_tripwires {
    NML_LIST(struct nml_suspect) suspects;
    NML_LIST(struct nml_tripwire) wires;
    int64_t set_at_ns;
};

/* Until they are finished, the clues must not change. */
int nml_tripwires_set(struct nml_evidence *evidence, const struct nml_windows *windows,
                      struct nml_tripwires *tripwires);

/* Merely having one slows a thread that switches often, so those are lifted once it has run. */
void nml_tripwires_spare(const struct nml_evidence *evidence, struct nml_tripwires *tripwires);

/* Lifts and frees all, adds what they saw to the clues, and drops the guesses and what was refuted.
 */
int nml_tripwires_finish(struct nml_evidence *evidence, struct nml_tripwires *tripwires);
