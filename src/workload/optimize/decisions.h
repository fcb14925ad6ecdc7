/* What a watch remembers of its looks and decisions. It does no I/O. */
#pragma once

#include "model/programs/sharing.h"
#include "place/moves.h"

/* A kept placement is put to the test again after so many looks, and no back-off is longer. */
#define NML_MOST_LOOKS 64

struct nml_thread_groups {
    struct nml_ids *items;
    size_t count;
    bool unknown;
};

struct nml_decision {
    struct nml_phrase label;
    struct nml_thread_groups groups;
    /* It has threads if the placement was kept. */
    struct nml_moves moves;
    /* Looks in a row that lacked one of its groups. */
    int misses;
    int looks_left;
    /* The wait that followed it; 0 if it was kept. */
    int back_off_looks;
};

/* Starts as {0}. */
struct nml_decisions {
    NML_LIST(struct nml_decision) list;
    /* Of the look before this one. */
    struct nml_thread_groups seen;
};

/* Copies the groups for which `chosen` is true or, given NULL, all. */
int nml_copy_groups(const struct nml_sharing *sharing, const bool *chosen,
                    struct nml_thread_groups *groups);
void nml_release_groups(struct nml_thread_groups *groups);

/* Counts a look against the decision. Returns whether two in a row have lacked one of its groups.
 */
bool nml_is_outdated(struct nml_decision *decision, const struct nml_sharing *sharing);

/* Whether the group is new to all decisions that still stand. */
bool nml_is_undecided(const struct nml_decisions *decisions, const struct nml_ids *group);

/* Whether the look before this one had it too. */
bool nml_is_agreed(const struct nml_decisions *decisions, const struct nml_ids *group);

/*
 * Adds a decision for the chosen groups, which takes over the record. It replaces those of the same
 * threads whose wait has ended; if it keeps nothing either, it waits twice as long. NULL: no
 * memory.
 */
struct nml_decision *nml_add_decision(struct nml_decisions *decisions,
                                      const struct nml_sharing *sharing, const bool *chosen,
                                      struct nml_moves *moves);

void nml_drop_decision(struct nml_decisions *decisions, size_t index);
