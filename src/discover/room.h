/* How much memory this process can take without harm. */
#pragma once

#include "os/memory.h"

/* What a buffer on node may take, leaving a margin for everyone else. With NML_UNKNOWN: on the
 * nodes that the process's memory policy and cpuset allow. */
struct nml_room nml_memory_room(const struct nml_root *root, int node);
