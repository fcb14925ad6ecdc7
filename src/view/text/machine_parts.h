/* The sections of the map, which machine.c puts together. An empty section writes nothing. */
#pragma once

#include "view/text/blocks.h"

void nml_view_nodes(const struct nml_page *page, const struct nml_machine *machine);
void nml_view_node_usage(const struct nml_page *page, const struct nml_machine *machine);
void nml_view_l3_groups(const struct nml_page *page, const struct nml_machine *machine);
void nml_view_dimms(const struct nml_page *page, const struct nml_machine *machine);
void nml_view_devices(const struct nml_page *page, const struct nml_machine *machine);

/* "12 x 32 MiB" for the L3 groups that contain any of the CPUs. */
struct nml_phrase nml_l3_phrase(const struct nml_machine *machine, const struct nml_idset *cpus);

/* For a table's cell: a cpulist, but "0,4,...,108" where the CPUs are evenly spaced. */
struct nml_phrase nml_cpus_phrase(const struct nml_idset *cpus);

/* "Node 3:", "Nodes 0-3:" or "Unknown node:". */
struct nml_phrase nml_nodes_label(const struct nml_idset *nodes);

/* "node 3", "nodes 0 and 1" or "unknown node". */
struct nml_phrase nml_device_nodes_phrase(const struct nml_idset *nodes);
