/* A paste as the lines that its tools printed. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "base/string.h"

#define NML_MOST_LINES 4194304

struct nml_line {
    /* Clean (import/text/clean.h), without its prefix, and never empty. */
    const char *text;
    /* The host that its prefix names, or NULL. */
    const char *host;
    /* Its place in the input, from 1. The two differ if it was wrapped. A fence can divide a line.
     */
    int number;
    int last_number;
    /* The columns before its text, not counting a prefix. A web page may have removed them. */
    int indent;
    bool after_blank;
};

/* Starts as {0}. */
struct nml_lines {
    /* In the order of the input, except that the lines of hosts that interleave are sorted out. */
    NML_LIST(struct nml_line) all;
    /* What was undone, for the reader: "lines 3-40 are wrapped at column 80, and were joined". */
    struct nml_strings notes;
    /* What could not be undone with certainty, and so may change the verdict. */
    struct nml_strings doubts;
    struct nml_text storage;
    struct nml_strings hosts;
};

/* -EINVAL beyond NML_MOST_LINES. */
int nml_lines_read(const struct nml_text *raw, struct nml_lines *lines, struct nml_error *error);
void nml_lines_release(struct nml_lines *lines);

/* "3" or "3-40" */
struct nml_phrase nml_line_range(int first, int last);

/* From one such range or a list of them: "line 3", "lines 3-40, 72". */
struct nml_phrase nml_name_lines(const char *ranges);
