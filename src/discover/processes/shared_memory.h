/*
 * The memory that a service's processes share. numa_maps says how many pages of it each one has
 * touched, but not which, so its figures cannot be joined. Here the same pages are looked up in
 * each.
 */
#pragma once

#include "discover/processes/services.h"

struct nml_shared_memory {
    /* By node. */
    int64_t bytes[NML_MAX_NODES];
    /* Not every page was looked up, or some process could not be asked. */
    bool estimated;
};

/* Whether a mapped file of this name is only memory. */
bool nml_is_memory_file(const char *path);

/* Adds to shared, which starts as {0}. */
int nml_locate_shared_memory(const struct nml_root *root, const struct nml_service *service,
                             struct nml_shared_memory *shared);
