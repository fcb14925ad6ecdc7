/* A field of CSV, after its comma. An unknown one is empty, and text never becomes a formula. */
#pragma once

#include "view/view.h"

void nml_csv_real(struct nml_text *out, double value);
void nml_csv_string(struct nml_text *out, const char *value);
