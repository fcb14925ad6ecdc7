/* Sorts cores into performance and efficiency cores, from whatever the source reports. */
#pragma once

#include "model/host/machine.h"

/* Each is NML_UNKNOWN, or NML_MAYBE, if the source does not report it. */
struct nml_core_rating {
    enum nml_tristate declared_efficient;
    int64_t capacity;
    int64_t top_khz;
};

/* ratings[i] belongs to machine->cores.items[i]. */
void nml_assign_core_kinds(struct nml_machine *machine, const struct nml_core_rating *ratings);
