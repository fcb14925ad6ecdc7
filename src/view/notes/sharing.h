/* What the text and the page say of a look, its placements and their verdict. */
#pragma once

#include "model/snapshot.h"
#include "view/notes/notes.h"

struct nml_phrase nml_sharing_title(const struct nml_sharing *sharing);

/* "4 groups among 14 active threads; ..." */
struct nml_phrase nml_sharing_summary(const struct nml_sharing *sharing);

/* "memory", "pipe" */
const char *nml_via_label(enum nml_via via);

/* "One L3 group for each group" */
const char *nml_proposal_label(const struct nml_proposal *placement);

/* Appends the ids, each run of one name followed by that name. */
void nml_describe_sharers(const struct nml_sharing *sharing, const struct nml_ids *ids,
                          struct nml_text *out);

/* "faster: 1.62 times the old rate (1.51-1.74)". The placement has been tried. */
struct nml_phrase nml_effect_phrase(const struct nml_proposal *placement);

/* The verdict, what was done, and how to undo it. */
struct nml_notes nml_conclude_optimization(const struct nml_snapshot *snapshot);
