#include "view/export/csv_row.h"

#include "view/export/csv.h"

void nml_csv_put_row(struct nml_text *out, const struct nml_csv_cell *cells, size_t count)
{
    nml_text_puts(out, cells[0].text);
    for (size_t i = 1; i < count; i++) {
        if (cells[i].figure) {
            nml_csv_real(out, *cells[i].figure);
        } else {
            nml_csv_string(out, cells[i].text);
        }
    }
    nml_text_puts(out, "\n");
}
