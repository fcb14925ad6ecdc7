/*
 * A pointer that most threads have may be an array's base, or a leftover from before a fork.
 * Hardware breakpoints on the words behind it tell who really touches them.
 */
#pragma once

#include "workload/sharing/windows.h"

struct nml_tripwire {
    int descriptor;
    /* What a hit will mean. */
    struct nml_clue clue;
    /* The index of the clue that it puts to the test. */
    size_t tested;
    int64_t hits;
};

/* Starts as {0}. */
struct nml_tripwires {
    struct nml_tripwire *items;
    size_t count;
    bool unknown;
};

int nml_tripwires_set(const struct nml_evidence *evidence, const struct nml_windows *windows,
                      struct nml_tripwires *tripwires);

/* Lifts those of the threads that switch so often that merely having one slows them. */
void nml_tripwires_spare(const struct nml_evidence *evidence, struct nml_tripwires *tripwires);

/* Lifts all, replaces the clues that were tested by what was seen, and frees the list. */
int nml_tripwires_finish(struct nml_evidence *evidence, struct nml_tripwires *tripwires);
