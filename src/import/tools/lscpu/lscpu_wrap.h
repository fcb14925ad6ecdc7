/*
 * On a terminal, lscpu breaks a long value at the last column, even within a word or a number, and
 * indents the rest to the value's column. Mail breaks at spaces, and a web page drops indentation.
 */
#pragma once

#include "import/paste.h"
#include "import/tools/lscpu/lscpu_keys.h"

/* Of a listing's values, as far as its wrapped ones have shown. Starts as {0}: unknown. */
struct nml_lscpu_margins {
    int column;
    size_t width;
};

/*
 * Appends the whole value of the field on this line, and steps to the last line that has a part of
 * it. `cpus_left` is the most that a list of CPUs can have, or NML_UNKNOWN.
 */
void nml_lscpu_unwrap(struct nml_paste *paste, const struct nml_lscpu_field *field, int cpus_left,
                      struct nml_lscpu_margins *margins, struct nml_text *value);
