/* Patterns for raw lines, whose spaces still count. (Clean lines have import/scan.h.) */
#pragma once

#include "base/common.h"

struct nml_capture {
    const char *start;
    const char *end;
};

/*
 * Matches the start of text without backtracking, and returns what follows the match, or NULL. A
 * space stands for one or more blanks, and a letter after % for one or more of these:
 *
 *     %d  digits         %l  small letters   %n  characters of a host's name   %w  all but blanks
 *     %a  letters        %u  capitals        %p  characters of a path          %k  those of a key
 *
 * %_ is any blanks or none, %$ the end, %b a look at a blank or the end, %?x an optional x, %*x
 * everything up to a near x and that x, and %t a time of day. %( and %) fill the capture, which may
 * be NULL.
 */
const char *nml_match(const char *text, const char *pattern, struct nml_capture *capture);

/* What follows the first of the patterns that matches, or NULL. */
const char *nml_match_any(const char *text, const char *const *patterns, size_t count);
#define NML_MATCH_ANY(text, patterns) nml_match_any((text), (patterns), NML_COUNT(patterns))

/* The bytes of the space, tab or non-breaking space that text begins with, or 0. */
size_t nml_blank_length(const char *text);

const char *nml_skip_blanks(const char *text);

/* Whether these bytes are one of the list's words, which spaces divide. */
bool nml_is_listed(const char *list, const char *word, size_t length);
