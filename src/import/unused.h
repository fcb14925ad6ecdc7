/* Finds lines that look like a tool's output, and that no importer used. */
#pragma once

#include "import/text/lines.h"

/* What became of a line. */
enum nml_line_use {
    NML_LINE_UNUSED,
    /* Between two lines that one importer used, so part of a known output. */
    NML_LINE_PASSED_OVER,
    NML_LINE_USED,
};

/* Adds a note if there are any. uses has an enum nml_line_use for each line. */
int nml_note_unused_lines(const struct nml_lines *lines, const uint8_t *uses,
                          struct nml_strings *notes);
