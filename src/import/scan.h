/* Picks values out of a clean line. Unlike sscanf it ignores the locale, and cannot overflow. */
#pragma once

#include "base/string.h"

/*
 * Matches the start of text, and returns what follows the match, or NULL. In the pattern, a space
 * stands for any spaces or none; %d fills an int64_t, %f a double, and %w a struct nml_phrase with
 * one word. Numbers have no sign. A NULL text gives NULL, so that calls can be chained.
 */
const char *nml_scan(const char *text, const char *pattern, ...);

/* Whether a match ended at a space or at the end of the line. */
bool nml_ends_word(const char *rest);

/* Reads a word that is a number with a decimal point. Without the point, it was cut off. */
const char *nml_scan_figure(const char *text, double *value);

/* Whether the line stands for lines that were left out: "...", "[...]", "(snip)". */
bool nml_is_ellipsis(const char *line);

/* Splits "key: value" at the first colon. Returns the value, or NULL if there is no such key. */
const char *nml_split_field(const char *line, struct nml_phrase *key);
