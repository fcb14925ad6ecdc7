/* The sections of the map, which machine.c puts together. Each writes nothing if it has no news. */
#pragma once

#include "view/text/layout.h"

void nml_view_nodes(const struct nml_page *page, const struct nml_machine *machine);
void nml_view_l3_groups(const struct nml_page *page, const struct nml_machine *machine);
void nml_view_dimms(const struct nml_page *page, const struct nml_machine *machine);
void nml_view_devices(const struct nml_page *page, const struct nml_machine *machine);

/* "12 x 32 MiB" for the L3 groups that hold any of the CPUs. */
struct nml_phrase nml_l3_phrase(const struct nml_machine *machine, const struct nml_idset *cpus);

/* A cpulist, but "0,4,...,108" for servers that deal CPUs to the nodes in turn. */
struct nml_phrase nml_cpus_phrase(const struct nml_idset *cpus);

/* "Node 3", "Nodes 0-3" or "Node unknown". */
struct nml_phrase nml_nodes_label(const struct nml_idset *nodes);
