/*
 * The stages of nml_lines_read. Until the last one, `all` has the empty lines too, and their text
 * has its own bytes and spaces.
 */
#pragma once

#include "import/paste.h"

/* Divides raw at newlines and at the marks around a code block, and drops colour escapes. */
int nml_lines_split(const struct nml_text *raw, struct nml_lines *lines, struct nml_error *error);

/* Joins the pieces of wrapped lines. */
int nml_lines_unwrap(struct nml_lines *lines);

/* Removes prefixes and sorts hosts apart. Returns 1 if there were any. */
int nml_lines_unprefix(struct nml_lines *lines);

/* The importer that would claim a raw line before this next one, or NULL. */
const struct nml_importer *nml_raw_claimant(const char *line, const char *next,
                                            struct nml_text *scratch);
