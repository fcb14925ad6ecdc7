/*
 * The memory that a service's processes share. numa_maps says how many pages of it each one has
 * touched, but not which, so its figures cannot be joined. Here the same pages are looked up in
 * each or, with the right to, in a mapping of our own, which also has those that none has touched.
 */
#pragma once

#include "discover/processes/services.h"
#include "os/segment.h"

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

typedef int nml_segment_visitor(const struct nml_segment *segment, void *context);

/* Visits each stretch of the service's shared memory that we can map, until a visit fails. */
int nml_visit_segments(const struct nml_root *root, const struct nml_service *service,
                       nml_segment_visitor *visit, void *context);
