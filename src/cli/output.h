/* Where the result goes: a file or, when path is NULL, an open stream. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Finds out before the measuring, rather than after, that the result could not be written. */
int output_check(const char *path, struct nml_error *error);

/*
 * A regular file is replaced whole or not at all, and keeps its owner, group and mode. If this user
 * cannot give a new file that owner and group, the old one is written over instead.
 */
int output_write(const char *path, int stream, const struct nml_text *content,
                 struct nml_error *error);
