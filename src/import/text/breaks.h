/* What the text on both sides of a line break says about whether a tool printed that break. */
#pragma once

#include "import/text/lines.h"

enum nml_break {
    /* The next line begins as lines do, or this one has ended. */
    NML_BREAK_OWN,
    /* Nothing tells. */
    NML_BREAK_OPEN,
    /* The next line does not begin as lines do. */
    NML_BREAK_ODD,
    NML_BREAK_ODD_AT_SPACE,
    /* The line may be whole, and the next one a number of its own. */
    NML_BREAK_NUMBER,
    /* The line ends in a key, and the next one may be its value. */
    NML_BREAK_AFTER_KEY,
    /* The next line completes this one: after a space, with or without one, or within a word. */
    NML_BREAK_BETWEEN_WORDS,
    NML_BREAK_UNFINISHED,
    NML_BREAK_IN_WORD,
};

struct nml_line_end {
    enum nml_break kind;
    /* In what an importer reads. Prose, scripts and other tables break in every way. */
    bool in_output;
};

/* Fills in the end of each raw line. Returns 1 if there were too many short ones to judge. */
int nml_judge_breaks(const struct nml_line *lines, size_t count, struct nml_line_end *ends);
