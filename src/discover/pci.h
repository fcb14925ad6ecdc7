/* Which PCI functions are worth placing a program next to. */
#pragma once

#include "model/host/machine.h"

/* class_code is the base class and the subclass, as in 0x0108. */
enum nml_device_kind nml_pci_device_kind(unsigned class_code, unsigned vendor);

int nml_pci_set_id(struct nml_device *device, unsigned vendor, unsigned model);

/* Whether text begins with an address such as 0000:c1:00.0, and ends or has a slash after it. */
bool nml_pci_is_address(const char *text);

/* Whether the machine already lists a device at this address. */
bool nml_pci_is_listed(const struct nml_machine *machine, const char *address);
