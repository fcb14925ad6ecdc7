/* Undoes what terminals, chat, mail and web pages do to the characters of a line. */
#pragma once

#include "base/text.h"

#define NML_ESCAPE 0x1b
#define NML_TAB_COLUMNS 8

/*
 * Appends the line to clean as a string of its own, and returns the columns of its indentation. A
 * clean line is UTF-8 with ASCII punctuation, and single spaces between its words. It has no colour
 * escapes, no "> " in front, no backquotes around it and no comment behind. Bytes that are neither
 * UTF-8 nor listed in import/text/legacy_words.h become U+FFFD.
 */
int nml_clean_line(const char *raw, struct nml_text *clean);

/* The same for each line of a list, such as of hosts. A Markdown fence becomes an empty line. */
int nml_clean_lines(const struct nml_text *raw, struct nml_text *clean);

/* Skips what follows ESC (ECMA-48): a control sequence, a window title or a short escape. */
const char *nml_skip_escape(const char *at, const char *end);
