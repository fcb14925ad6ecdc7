/* What control groups, of either version, allow a process. */
#pragma once

#include "os/root.h"

/* From the cpuset of a process, or with pid 0 of this one. A set that is not found is unchanged. */
void nml_cgroup_read_cpuset(const struct nml_root *root, int pid, struct nml_idset *cpus,
                            struct nml_idset *memory_nodes);

/* Finding a cpuset takes several files, and most threads have that of the one before. */
struct nml_cpuset_cache {
    struct nml_phrase name;
    struct nml_idset cpus;
};

/* The online CPUs of its cpuset: what it has unless it is pinned. The cache starts as {0}. */
const struct nml_idset *nml_cpuset_of_thread(const struct nml_root *root, int thread,
                                             struct nml_cpuset_cache *cache);

/* 1 or 2: the version that a cpuset for the process has, or would have. NML_UNKNOWN with neither.
 */
int nml_cgroup_cpuset_version(const struct nml_root *root, int pid);

/* The directories of its cpuset and of those around it, outermost first, without the top one. */
int nml_cgroup_list_cpusets(const struct nml_root *root, int pid, struct nml_strings *directories);

/* NaN and NML_UNKNOWN where there is no quota. */
struct nml_cpu_quota {
    double cpus;
    /* Since the group was made: the periods in which it ran, and those in which it ran out. */
    int64_t periods;
    int64_t throttled_periods;
};

/* The tightest quota of the groups that enclose a process. */
struct nml_cpu_quota nml_cgroup_read_quota(const struct nml_root *root, int pid);

/* Bytes that can be charged before any enclosing group reaches its limit; INT64_MAX if none has. */
int64_t nml_cgroup_room_bytes(const struct nml_root *root);

/*
 * Whether the OOM killer's choosing this process would end others too: under memory.oom.group, as
 * in a pod; or in a systemd service, which by default is then stopped.
 */
bool nml_cgroup_shares_fate(const struct nml_root *root);
