#pragma once

#include "plan/cpu_pool.h"

/* Chooses the memory for an instance whose CPUs are set, and writes the reason for both. */
int nml_finish_instance(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                        const struct nml_target *target, struct nml_instance *instance);
