/* Tools know a device by its name, by its PCI address, or by both. This joins what they say. */
#pragma once

#include "base/error.h"
#include "model/host/machine.h"

/* -EINVAL if a device has another address, node or link in theirs: "its ... is X, not Y". */
int nml_compare_devices(const struct nml_machine *ours, const struct nml_machine *theirs,
                        struct nml_error *error);

/* Moves donor's devices into machine, which must have donor's nodes already. */
int nml_merge_devices(struct nml_machine *machine, struct nml_machine *donor);

/*
 * For the end, when no other source is left: gives nodes the CPUs that their devices list, if those
 * lists look whole.
 */
void nml_take_node_cpus_from_devices(struct nml_machine *machine);
