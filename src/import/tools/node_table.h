/* The header of a table that has a column for each node, as numactl and MLC print them. */
#pragma once

#include "import/paste.h"

struct nml_node_columns {
    int ids[NML_MAX_NODES];
    int count;
    struct nml_idset set;
};

/* Reads the node numbers in ids, and adds those nodes to the machine. */
int nml_read_node_columns(struct nml_paste *paste, const char *ids,
                          struct nml_node_columns *columns);

/* Whether text is whole numbers and nothing else; at least one. */
bool nml_is_number_row(const char *text);

/* Refuses a row with fewer or more cells than the header. rest is the text after those read. */
int nml_check_row_length(struct nml_paste *paste, const struct nml_node_columns *columns, int cells,
                         const char *rest);
