/* The machines of one input. A paste may have several, or several states of one. */
#pragma once

#include "model/snapshot.h"

#define NML_MOST_MACHINES 4096

struct nml_excerpt {
    struct nml_snapshot *snapshot;
    /* What the input calls it: in a prompt, a prefix or a heading. Either may be NULL. */
    char *host;
    char *heading;
    /* "3-40, 72-90"; NULL unless the input is a paste. */
    char *lines;
    /* Why it is not an earlier one, as a clause: "its processor is X, not Y". */
    char *difference;
};

/* Starts as {0}. */
struct nml_excerpts {
    struct nml_excerpt *items;
    size_t count;
    bool unknown;
};

/* "db01", "db01, After", "After"; empty if it has no name. */
struct nml_phrase nml_excerpt_name(const struct nml_excerpt *excerpt);

/* "db01, lines 3-40". Its processor stands in for a name. */
struct nml_phrase nml_excerpt_label(const struct nml_excerpt *excerpt);

/* Fails with -EINVAL, and a message that lists the machines and ends in `advice`. */
int nml_excerpts_refuse(const struct nml_excerpts *machines, const char *advice,
                        struct nml_error *error);

/* The snapshot of a list of one machine, for the caller to free. It releases the list. */
struct nml_snapshot *nml_excerpts_take_only(struct nml_excerpts *machines);

void nml_excerpts_release(struct nml_excerpts *machines);
