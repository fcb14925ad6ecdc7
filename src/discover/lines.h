/* A short list that a user has written, such as delays or host names. */
#pragma once

#include "base/error.h"
#include "base/list.h"

/* One string for each line, cleaned like pasted output. Empty lines stay, to keep line numbers. */
int nml_read_lines(const char *path, struct nml_strings *lines, struct nml_error *error);
