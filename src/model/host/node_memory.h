/* What a node's memory is used for. Only the pools' sizes are settings; the rest is of a moment. */
#pragma once

#include "model/schema.h"

struct nml_node_usage {
    int64_t free_bytes;
    /* Pages of files, without shared memory. Includes the dirty and the mapped ones. */
    int64_t cache_bytes;
    /* Waiting for the disk, or being written. */
    int64_t dirty_bytes;
    /* Of cache and shared memory together. */
    int64_t mapped_bytes;
    /* tmpfs, System V and shared anonymous memory, which `free` counts as cache. */
    int64_t shmem_bytes;
    int64_t anonymous_bytes;
    /* The kernel's own caches, as of directory entries. */
    int64_t reclaimable_slab_bytes;
    /* The high watermark: the kernel reclaims until this much is free. */
    int64_t watermark_bytes;
    struct json_t *foreign;
};

struct nml_huge_pool {
    /* Unknown where the source adds all sizes up, as numastat does. */
    int64_t page_bytes;
    int64_t total_bytes;
    int64_t free_bytes;
    struct json_t *foreign;
};

/* Allocations since boot, under the kernel's names. */
struct nml_node_counters {
    int64_t numa_hit;
    /* Made here, though meant for another node. */
    int64_t numa_miss;
    /* Meant for this node, but made on another. */
    int64_t numa_foreign;
    int64_t interleave_hit;
    int64_t local_node;
    int64_t other_node;
    struct json_t *foreign;
};

extern const struct nml_schema nml_node_usage_schema;
extern const struct nml_schema nml_huge_pool_schema;
extern const struct nml_schema nml_node_counters_schema;

struct nml_node;

/* Takes one line of a node's meminfo, such as "MemFree"; ignores those that usage does not keep. */
void nml_node_usage_take(struct nml_node_usage *usage, const char *key, int64_t bytes);

/* The same for a line of its numastat. Returns whether the key is a counter's. */
bool nml_node_counters_take(struct nml_node_counters *counters, const char *key, int64_t count);

int nml_node_add_huge_pool(struct nml_node *node, int64_t page_bytes, int64_t total_bytes,
                           int64_t free_bytes);

/* All its pools together; NML_UNKNOWN if they are unknown. */
int64_t nml_node_huge_bytes(const struct nml_node *node);

/* The cache that is neither dirty nor mapped by a program, or NML_UNKNOWN. */
int64_t nml_node_droppable_bytes(const struct nml_node *node);

/*
 * What can be allocated on the node without swapping or killing: free memory and droppable cache,
 * less the watermark and a margin. 0 for a node without memory; NML_UNKNOWN unless both are known.
 */
int64_t nml_node_room_bytes(const struct nml_node *node);

/* In its pools of reserved huge pages. */
int64_t nml_node_free_pool_bytes(const struct nml_node *node);

/* Whether so little is free that new pages come from other nodes, even if cache could be dropped.
 */
bool nml_node_is_full(const struct nml_node *node);

/* Whether it is known to have next to no room, not even in a huge page pool. */
bool nml_node_lacks_room(const struct nml_node *node);

/* The share of the allocations meant for the node that went elsewhere; NaN if unknown. */
double nml_node_spilled_share(const struct nml_node *node);
