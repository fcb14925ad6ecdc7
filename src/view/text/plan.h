/* A plan, for the operator or in another tool's syntax. */
#pragma once

#include "view/view.h"

enum nml_plan_syntax {
    NML_AS_TEXT,
    NML_AS_CPULIST,
    NML_AS_TASKSET,
    NML_AS_NUMACTL,
    NML_AS_SYSTEMD,
    NML_AS_DOCKER,
    NML_AS_OMP,
    NML_AS_LIBVIRT,
};

extern const struct nml_names nml_plan_syntax_names;

void nml_view_plan(const struct nml_page *page, const struct nml_snapshot *snapshot,
                   enum nml_plan_syntax syntax);

/* "preferring node 1", "only nodes 0 and 1" and so on. */
struct nml_phrase nml_memory_phrase(const struct nml_instance *instance);
