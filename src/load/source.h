/* The ways to fill a new snapshot. */
#pragma once

#include "load/load.h"

/* nml_xml_discover, or something that does the same. */
typedef int nml_xml_reader(const char *xml, struct nml_snapshot *snapshot, struct nml_error *error);

/*
 * Reads a directory with sys/ and proc/, a sosreport, hwloc XML, a saved snapshot or the output of
 * other tools, telling them apart by content; "-" is standard input. Never falls back on this host.
 * notes gets what was recognised in such output, and where.
 */
int nml_discover_path(const char *path, struct nml_snapshot *snapshot, struct nml_strings *notes,
                      struct nml_error *error);

/* The same, with another reader for XML. */
int nml_discover_path_with(nml_xml_reader *read_xml, const char *path,
                           struct nml_snapshot *snapshot, struct nml_strings *notes,
                           struct nml_error *error);

/* The same for the content of a file. An error gives only the cause. */
int nml_read_source_buffer(const void *data, size_t size_bytes, struct nml_snapshot *snapshot,
                           struct nml_strings *notes, struct nml_error *error);
