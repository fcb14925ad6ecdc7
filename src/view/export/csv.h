/* Rows of CSV for diff and fleet, whose columns can contain either text or figures. */
#pragma once

#include "base/text.h"

/* At most one member is set. With neither, the cell is empty. */
struct nml_csv_cell {
    const char *text;
    const double *figure;
};

/* The first cell is one of our own words, and is not quoted. */
void nml_csv_put_row(struct nml_text *out, const struct nml_csv_cell *cells, size_t count);
