/* Text in a fixed number of columns and rows. */
#pragma once

#include "view/view.h"

/* The columns of the text's first line, in which colours take none. */
size_t nml_line_width(const char *text);

/* Text without colours, ending in "+" if it had to be cut. */
struct nml_phrase nml_cut_phrase(const char *text, size_t columns);

struct nml_window {
    size_t first_row;
    size_t rows;
    /* A long line is left for the terminal to fold, so that a command is whole. Else it is cut. */
    bool folds;
};

/* Writes what the window shows of the text. Returns how many rows the whole text takes. */
size_t nml_put_window(const struct nml_page *page, const char *text, struct nml_window window);

/* In at most four columns: "43M", "1.2G" with a unit of 1024, "12k" with 1000. "?" if unknown. */
struct nml_phrase nml_short_figure(double value, double unit);
