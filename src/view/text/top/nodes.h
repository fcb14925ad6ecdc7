/* The load and memory of the nodes, and the load of their L3 groups. */
#pragma once

#include "view/view.h"

/* The mean busy share of the CPUs as "37", without the per cent sign; "?" if it is unknown. */
struct nml_phrase nml_busy_percent(const struct nml_load *load, const struct nml_idset *cpus);

/* A header and at most so many rows, side by side if need be. The last tells of those left out. */
void nml_view_node_loads(const struct nml_page *page, const struct nml_snapshot *snapshot,
                         size_t rows);

/* Each L3 group by its CPUs. */
void nml_view_l3_loads(const struct nml_page *page, const struct nml_snapshot *snapshot);
