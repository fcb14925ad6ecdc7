/* What control groups, of either version, allow a process. */
#pragma once

#include "os/root.h"

/* From the cpuset of a process, or with pid 0 of this one. A set that is not found is unchanged. */
void nml_cgroup_read_cpuset(const struct nml_root *root, int pid, struct nml_idset *cpus,
                            struct nml_idset *memory_nodes);

/* Bytes that can be charged before any enclosing group reaches its limit; INT64_MAX if none has. */
int64_t nml_cgroup_room_bytes(const struct nml_root *root);
