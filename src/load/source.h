/* Reads the machines of one input into an empty list. Private to load/: all others use load/load.h.
 */
#pragma once

#include "load/load.h"

/*
 * Reads a directory with sys/ and proc/, a sosreport, hwloc XML, a saved snapshot or the output of
 * other tools, and recognises which by its content; "-" is standard input. It never reads this host
 * instead. notes gets what was recognised in other tools' output, and on which lines.
 */
int nml_discover_path(const char *path, struct nml_excerpts *machines, struct nml_strings *notes,
                      struct nml_error *error);

/* The same for the content of a file. An error gives only the cause. */
int nml_discover_buffer(const void *data, size_t size_bytes, struct nml_excerpts *machines,
                        struct nml_strings *notes, struct nml_error *error);
