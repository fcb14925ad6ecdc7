/* Puts a placement into effect, and reads it back. */
#pragma once

#include "base/error.h"
#include "model/plan.h"

/* Thread 0 is the calling one. If the kernel accepts only some CPUs, the old ones are restored. */
int nml_bind_cpus(int thread, const struct nml_idset *cpus, struct nml_error *error);

/*
 * For the calling thread, and whatever it starts. Containers and kernels without NUMA refuse any
 * policy. Pages then come from the node that runs the thread, so the policy "preferred" does not
 * fail: it returns 1 and sets the message.
 */
int nml_bind_memory(const struct nml_instance *instance, struct nml_error *error);

/* Both, as the `prepare` of an nml_launch. instance is a struct nml_instance, or NULL for none. */
int nml_bind_launch(const void *instance, struct nml_error *error);

/* As nml_bind_memory, for a range that has not been touched yet. */
int nml_bind_range(const struct nml_instance *instance, void *start, size_t bytes,
                   struct nml_error *error);
