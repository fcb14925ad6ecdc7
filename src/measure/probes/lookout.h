/* Watches the memory that others have left while buffers are open, so that they go back in time. */
#pragma once

#include "base/error.h"
#include "os/memory.h"

struct nml_lookout {
    const struct nml_root *root;
    /* See nml_cgroup_shares_fate. */
    bool shares_fate;
    bool has_cgroup_limit;
    int64_t held_bytes;
    /* The room below which the buffers must go. */
    int64_t floor_bytes;
    /* When to look again; INT64_MAX without buffers. */
    int64_t due_ns;
};

struct nml_lookout nml_lookout_of(const struct nml_root *root);

/* What one more buffer on the node may take. */
struct nml_room nml_lookout_room(const struct nml_lookout *lookout, int node);

/* Call the first before the buffer is touched. */
void nml_lookout_add(struct nml_lookout *lookout, size_t size_bytes);
void nml_lookout_remove(struct nml_lookout *lookout, size_t size_bytes);

/* Looks, if that is due. -ENOBUFS if the buffers must be closed now. lookout may be NULL. */
int nml_lookout_check(struct nml_lookout *lookout, struct nml_error *error);
