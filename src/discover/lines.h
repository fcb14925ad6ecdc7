/* A short list that a user has written, such as delays or host names. */
#pragma once

#include "base/error.h"
#include "base/list.h"

/* One string for each line, cleaned as a paste is; empty lines stay, so that they can be counted.
 */
int nml_read_lines(const char *path, struct nml_strings *lines, struct nml_error *error);
