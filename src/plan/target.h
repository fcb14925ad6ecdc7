/* The device or process that a request wants to be near. */
#pragma once

#include "plan/plan.h"

struct nml_target {
    /* Empty if there is no target, or if its node is unknown on a machine with only one. */
    struct nml_idset nodes;
    /* Only a process has these. */
    struct nml_idset cpus;
    /* The hardware behind an alias, such as "eth0, eth1"; or NULL. It belongs to the machine. */
    const char *via;
};

/* -EINVAL if the machine has no such name; -ENOSPC if its node is unknown. */
int nml_find_target(const struct nml_machine *machine, const char *name, struct nml_target *target,
                    struct nml_error *error);

/*
 * The same for request->near; its errors also say which part of the request to change. Several
 * names give the nodes that they have in common, or else their nodes in the socket that they share.
 */
int nml_find_request_target(const struct nml_machine *machine,
                            const struct nml_plan_request *request, struct nml_target *target,
                            struct nml_error *error);
