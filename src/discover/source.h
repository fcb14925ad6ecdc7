/* The ways to fill a new snapshot. */
#pragma once

#include "model/snapshot.h"

int nml_discover_live(struct nml_snapshot *snapshot, struct nml_error *error);

/*
 * Reads a directory with sys/ and proc/, an hwloc XML file or a saved snapshot, telling them apart
 * by content; "-" is standard input. Never falls back on this host.
 */
int nml_discover_path(const char *path, struct nml_snapshot *snapshot, struct nml_error *error);
