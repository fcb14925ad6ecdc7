/* Where the result goes: standard output when path is NULL, otherwise a file. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Finds out before the measuring, rather than after, that the result could not be written. */
int output_check(const char *path, struct nml_error *error);

/* A regular file is replaced whole or not at all. */
int output_write(const char *path, const struct nml_text *content, struct nml_error *error);
