/* What lscpu's rows, one for each CPU, say about the machine: those of -e, of -p and of -J -e. */
#pragma once

#include "import/paste.h"

enum nml_lscpu_column {
    NML_COLUMN_CPU,
    NML_COLUMN_NODE,
    NML_COLUMN_SOCKET,
    NML_COLUMN_CORE,
    NML_COLUMN_L3,
    NML_COLUMN_ONLINE,
    NML_COLUMN_COUNT,
};

/* What a column has. The caches may share one, as in "L1d:L1i:L2:L3". */
struct nml_lscpu_heading {
    /* NML_COLUMN_COUNT for a column that is not used. */
    enum nml_lscpu_column column;
    int colons_before;
};

struct nml_lscpu_row {
    int64_t ids[NML_COLUMN_COUNT];
};

/* Starts as {0}; the items are to be freed. */
struct nml_lscpu_rows {
    struct nml_lscpu_row *items;
    size_t count;
    bool unknown;
};

/* The name may be in either case. */
struct nml_lscpu_heading nml_lscpu_heading_of(const char *name, size_t length);

/* With every id unknown. */
struct nml_lscpu_row nml_lscpu_empty_row(void);

void nml_lscpu_set_cell(struct nml_lscpu_row *row, struct nml_lscpu_heading heading,
                        const char *cell, size_t length);

/* Adds the row's CPU to the machine, as online or offline. */
int nml_lscpu_add_row(struct nml_paste *paste, struct nml_lscpu_rows *rows,
                      const struct nml_lscpu_row *row);

/* Adds the nodes, sockets, cores and L3 groups. */
int nml_lscpu_add_groups(struct nml_machine *machine, const struct nml_lscpu_rows *rows);
