/* What --near names. */
#pragma once

#include "model/snapshot.h"

struct nml_target {
    /* Empty if there is no target, or only one node to be near to. */
    struct nml_idset nodes;
    /* Of a process. */
    struct nml_idset cpus;
    /* "bond0 (eth0, eth1)" */
    struct nml_phrase label;
};

int nml_find_target(const struct nml_machine *machine, const char *name, struct nml_target *target,
                    struct nml_error *error);
