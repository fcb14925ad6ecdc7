/* A plan, for the operator. */
#pragma once

#include "view/view.h"

void nml_view_plan(const struct nml_page *page, const struct nml_plan *plan);

/* "preferring node 1", "only nodes 0 and 1" and so on. */
struct nml_phrase nml_memory_phrase(const struct nml_instance *instance);
