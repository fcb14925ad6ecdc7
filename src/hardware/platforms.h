/* What each processor's memory controllers can do. */
#pragma once

#include "model/host/machine.h"

struct nml_platform {
    /* A shell pattern for the model's name, in any case. */
    const char *model;
    /* The most that one socket can use. */
    int channels;
    /* The rate with one DIMM in each channel, and with two. 0 if unknown. */
    int single_mts;
    int double_mts;
};

/* Never NULL: for a processor that is not in the table, everything is 0. */
const struct nml_platform *nml_platform_of(const struct nml_machine *machine);
