/* A table whose rows end in a bar. */
#pragma once

#include "view/text/layout.h"

struct nml_bars {
    const struct nml_page *page;
    const struct nml_machine *machine;
    const struct nml_measurement *measurement;
    struct nml_table table;
    /* The value that fills a bar, and the columns that the rest of a row needs. */
    double longest;
    size_t text_width;
};

/* Scaled to the largest of the points. */
struct nml_bars nml_bars_begin(const struct nml_page *page, const struct nml_machine *machine,
                               const struct nml_measurement *measurement,
                               const char *label_heading);
void nml_bars_heading(struct nml_bars *bars, const char *heading);

/* Begins a row. */
void nml_bars_label(struct nml_bars *bars, const char *label);

/* Ends a row with a bar and a note. */
void nml_bars_bar(struct nml_bars *bars, double value, const char *note);

/* Ends a row with a point's figure, its bar and its note. */
void nml_bars_point(struct nml_bars *bars, const struct nml_point *point);
