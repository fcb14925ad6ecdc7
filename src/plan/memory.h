/* The nodes and the policy for each instance's memory. */
#pragma once

#include "plan/cpu_pool.h"

/* Before the CPUs are chosen: makes the search prefer the nodes from which the size fits best. */
void nml_weigh_memory(struct nml_cpu_pool *pool, const struct nml_plan_request *request);

/* For instances whose CPUs are set. -ENOSPC if request->memory_bytes does not fit. */
int nml_choose_memory(const struct nml_cpu_pool *pool, const struct nml_plan_request *request,
                      struct nml_plan *plan, struct nml_error *error);

/* Whether sizes are judged by what is free now, and not by the nodes' sizes. */
bool nml_judges_by_room(const struct nml_cpu_pool *pool, const struct nml_plan_request *request);
