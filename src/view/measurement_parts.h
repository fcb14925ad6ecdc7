/* The pictures of each kind of measurement, which measurement.c titles and annotates. */
#pragma once

#include "view/layout.h"

void nml_view_matrix(const struct nml_page *page, const struct nml_machine *machine,
                     const struct nml_measurement *matrix);
void nml_view_sweep(const struct nml_page *page, const struct nml_machine *machine,
                    const struct nml_measurement *sweep);

/* "*" for a disturbed point, "~" for an undersized one, otherwise a space. */
const char *nml_point_mark(const struct nml_point *point);
