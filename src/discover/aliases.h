#pragma once

#include "model/snapshot.h"
#include "os/root.h"

/*
 * Adds an alias for an interface, RDMA device, disk, GPU, PCI address, path or "pid:N" of this
 * host. A plain name that sysfs does not have is not an error, since the planner knows more ways to
 * name a device.
 */
int nml_add_alias(const struct nml_root *root, const char *name, struct nml_machine *machine,
                  struct nml_error *error);
