/* Undoes what terminals, chat, mail and web pages do to a tool's output. */
#pragma once

#include "base/text.h"

/*
 * Appends each line of raw to clean as a string of its own, so line numbers stay the same. A clean
 * line is UTF-8 with ASCII punctuation, and single spaces between its words. It has no colour
 * escapes, no "> " in front and no comment behind; a Markdown fence becomes an empty line. Bytes
 * that are neither UTF-8 nor listed in import/text/legacy_words.h become U+FFFD.
 */
int nml_clean_lines(const struct nml_text *raw, struct nml_text *clean);
