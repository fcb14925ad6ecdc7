/* Compressed files and archives, which the user must unpack. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/*
 * -EINVAL, with a command that unpacks it, if the content is one; otherwise 0. The path is "-" for
 * standard input.
 */
int nml_refuse_archive(const char *path, const struct nml_text *content, struct nml_error *error);
