/* Why an instance is where it is. */
#pragma once

#include "plan/cpu_pool.h"

/* For an instance whose CPUs and memory are set. */
int nml_give_reason(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                    struct nml_instance *instance);
