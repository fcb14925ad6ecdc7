/* The words and rows of a diff, which the text and the page share. Its sides are called A and B. */
#pragma once

#include "model/diff.h"
#include "view/notes/notes.h"

const char *nml_section_title(enum nml_section section);

/* Appends a changed fact: "8 -> 1" with this arrow, or "added: numa=off". */
void nml_describe_change(const struct nml_change *change, const char *arrow, struct nml_text *line);

struct nml_finding_change {
    /* "New", "Gone", "Not checked in B" and so on. */
    const char *outcome;
    /* In B or, if B does not have it, in A. */
    enum nml_severity severity;
    bool is_in_b;
    struct nml_phrase id;
};

struct nml_finding_change nml_finding_change_of(const struct nml_change *change);

enum nml_ratio_column {
    NML_RATIO_LABEL,
    NML_RATIO_BEFORE,
    NML_RATIO_AFTER,
    NML_RATIO_QUOTIENT,
    NML_RATIO_NOISE,
    NML_RATIO_VERDICT,
    NML_RATIO_COLUMNS,
};

struct nml_ratio_row {
    struct nml_phrase cells[NML_RATIO_COLUMNS];
    /* Unknown in the row of headings. */
    enum nml_diff_verdict verdict;
};

typedef void nml_ratio_row_writer(void *table, const struct nml_ratio_row *row);

/* Gives write the headings and then each row, or nothing. Unless verbose, a long table is cut. */
void nml_list_ratios(const struct nml_pairing *pairing, bool verbose, nml_ratio_row_writer *write,
                     void *table);

/* What comes before that table, what follows it, and what sums up the diff. Release all three. */
struct nml_notes nml_pairing_cautions(const struct nml_pairing *pairing);
struct nml_notes nml_pairing_remarks(const struct nml_pairing *pairing, bool verbose);
struct nml_notes nml_diff_summary(const struct nml_diff *diff);
