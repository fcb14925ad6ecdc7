/* The system calls that place threads and pages. A thread id of 0 is the calling thread. */
#pragma once

#include "base/idset.h"

int nml_affinity_of(int thread, struct nml_idset *cpus);

/* The kernel silently leaves out CPUs beyond the thread's cpuset, so read the result back. */
int nml_affinity_set(int thread, const struct nml_idset *cpus);

/* mode is one of the kernel's MPOL_ values; nodes is empty for MPOL_DEFAULT. */
int nml_mempolicy_set(int mode, const struct nml_idset *nodes);
int nml_mempolicy_get(int *mode, struct nml_idset *nodes);
int nml_mempolicy_bind_range(void *start, size_t bytes, int mode, const struct nml_idset *nodes);

/* Success does not mean that any page has moved. */
int nml_pages_migrate(int pid, const struct nml_idset *from, const struct nml_idset *to);

/*
 * Keeps other launchers of any user out until it is closed, or the process execs. Returns the
 * descriptor, or -ETIMEDOUT if another has held it for most_ns.
 */
int nml_launch_lock(int64_t most_ns);
