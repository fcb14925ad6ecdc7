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

/* Whether the thread belongs to this process. */
bool nml_is_own_thread(int thread);

/*
 * Keeps out other launches, by any user or thread, until it is unlocked or the process execs.
 * Returns a descriptor, or -ETIMEDOUT if another launch has kept the lock for most_ns.
 */
int nml_launch_lock(int64_t most_ns);

/* The same for runs that measure. Containers with their own network do not see each other's. */
int nml_measuring_lock(int64_t most_ns);

/* Ignores a negative descriptor. */
void nml_unlock(int descriptor);

/*
 * A reservation tells other launches of CPUs that are about to be bound. It blocks nobody. Those
 * that overlap are kept in separate layers, so that they can be counted.
 */
#define NML_RESERVATION_LAYERS 16

/* Call it under the launch lock. Returns a descriptor; closing it ends the reservation. */
int nml_reserve_cpus(const struct nml_idset *cpus);

/* Ends it even while forked children still have the descriptor open. */
void nml_end_reservation(int descriptor);

/* Which of these CPUs are reserved, in each layer. None are on kernels older than 3.15. */
void nml_read_reservations(const struct nml_idset *among,
                           struct nml_idset layers[NML_RESERVATION_LAYERS]);
