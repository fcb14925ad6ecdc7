#pragma once

#include "plan/cpu_pool.h"

/* Gives an instance that has its CPUs its memory, and the reason for both. */
int nml_finish_instance(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                        const struct nml_target *target, struct nml_instance *instance);
