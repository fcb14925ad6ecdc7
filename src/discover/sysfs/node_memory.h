/* Reads what the nodes' memory is used for. Discovery does so at every depth. */
#pragma once

#include "model/host/machine.h"
#include "os/root.h"

/* Replaces the usage and counters of the machine's nodes: two small files for each. */
void nml_read_node_usage(const struct nml_root *root, struct nml_machine *machine);

/* Replaces their huge page pools. */
int nml_read_huge_pools(const struct nml_root *root, struct nml_machine *machine);
