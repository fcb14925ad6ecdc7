/* The header of a table that has a column for each node, as numactl and MLC print them. */
#pragma once

#include "import/paste.h"

struct nml_node_columns {
    int ids[NML_MAX_NODES];
    int count;
    struct nml_idset set;
};

/* Reads the node numbers that ids holds, and adds those nodes to the machine. */
int nml_read_node_columns(struct nml_paste *paste, const char *ids,
                          struct nml_node_columns *columns);

/* Whether text is whole numbers and nothing else; at least one. */
bool nml_is_number_row(const char *text);

/* Refuses a row that has fewer cells than the header, or more than it where rest holds another. */
int nml_check_row_length(struct nml_paste *paste, const struct nml_node_columns *columns, int cells,
                         const char *rest);
