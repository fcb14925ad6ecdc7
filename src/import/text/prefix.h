/* What pdsh, grep, a log or mail puts before every line. */
#pragma once

#include "import/text/lines.h"

/* What a prefix has in it. */
enum nml_label {
    /* No tool prints these, so one line is enough. */
    NML_LABEL_STAMP,
    NML_LABEL_LOGGED_HOST,
    /* These need a run. */
    NML_LABEL_HOST,
    NML_LABEL_PATH,
    /* A rank, or grep's line number. */
    NML_LABEL_NUMBER,
    NML_LABEL_COUNTER,
    /* Anything else that a run shares. */
    NML_LABEL_WORD,
};

struct nml_prefix_form {
    const char *pattern;
    enum nml_label label;
};

/* What a line's first prefix would be, judged by that line alone. */
struct nml_prefix {
    /* NULL if it has none. */
    const struct nml_prefix_form *form;
    const char *label;
    size_t label_length;
    const char *rest;
    /* No tool begins its lines like this. */
    bool telling;
    bool indented;
};

struct nml_prefix nml_prefix_of(const char *line);

/* Whether two lines in a row could have these prefixes. */
bool nml_prefix_follows(const struct nml_prefix *last, const struct nml_prefix *next);

/* Whether they also name the same rank or pod, as no two lines of a tool do. */
bool nml_prefix_repeats(const struct nml_prefix *last, const struct nml_prefix *next);

bool nml_prefix_same_label(const struct nml_prefix *a, const struct nml_prefix *b);

/* Lines in a row that have the same form of prefix. Empty lines may lie between them. */
struct nml_prefix_run {
    struct nml_line *lines;
    size_t count;
    struct nml_prefix first;
    size_t prefixed;
    size_t with_first_label;
    /* Whether a space follows every prefix. */
    bool spaced;
};

/* Names the hosts of a run, and puts the lines of each together, in the order of their first. */
int nml_sort_hosts(struct nml_lines *lines, const struct nml_prefix_run *run);
