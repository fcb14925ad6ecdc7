/* What the rules know about particular processors. */
#pragma once

#include "model/host/machine.h"

struct nml_processor {
    const char *vendor;
    int family;
    int first_model;
    int last_model;
    /* Where each die has a memory controller of its own: its L3 groups. Otherwise 0. */
    int l3_groups_per_die;
    /* All sockets reach memory over one bus, so one node is the truth. */
    bool shares_a_bus;
    /* Completes "In the BIOS, ...". */
    const char *interleave_setting;
};

/* Never NULL: a processor that is not in the table gets general advice. */
const struct nml_processor *nml_processor_of(const struct nml_machine *machine);

/* Whether some of the processor's dies have no memory channels, whatever is fitted. */
bool nml_has_memoryless_dies(const struct nml_machine *machine);

/* More than this one way means that two cores share no L3; infinity where that is not known. */
double nml_slowest_shared_l3_ns(const struct nml_machine *machine);
