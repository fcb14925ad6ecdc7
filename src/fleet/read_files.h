/* Reads a fleet's files on several threads, and keeps only each host's profile. */
#pragma once

#include "fleet/profile.h"
#include "load/load.h"

/* A path is a file, a dump, or a directory of those. What cannot be read is noted in the fleet. */
int nml_fleet_read_files(const char *const *paths, size_t count, const struct nml_strings *ignored,
                         struct nml_profiles *profiles, struct nml_fleet *fleet);
