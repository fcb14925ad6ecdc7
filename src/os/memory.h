/* How much memory there is. */
#pragma once

#include "os/root.h"

/* One figure of a node's meminfo, such as "MemTotal"; NML_UNKNOWN if absent. */
int64_t nml_node_meminfo_bytes(const struct nml_root *root, int node, const char *key);

/* The same from /proc/meminfo. */
int64_t nml_meminfo_bytes(const struct nml_root *root, const char *key);

struct nml_room {
    int64_t bytes;
    /* The tightest bound, in words: "the cgroup's memory limit". */
    const char *bound;
};

/* Makes this process the out-of-memory killer's first choice, to protect other processes. */
void nml_volunteer_for_oom_kill(void);
