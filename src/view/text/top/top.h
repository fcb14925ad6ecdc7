/* The frames of top. */
#pragma once

#include "view/text/top/services.h"

enum nml_top_page {
    NML_TOP_OVERVIEW,
    NML_TOP_SERVICE,
    NML_TOP_NODES,
};

/* What the user has chosen. It starts as {0}. */
struct nml_top_view {
    enum nml_top_page page;
    enum nml_top_order order;
    /* The selected service's leader. With 0, or one that is gone, the first row is selected. */
    int pid;
    /* How far the other two pages are scrolled. Drawing brings it into range. */
    size_t first_row;
};

/* The overview, with every node and service, and the findings: for a file or a pipe. */
void nml_view_top_once(const struct nml_page *page, const struct nml_snapshot *snapshot);

/* Exactly so many rows of the page's width, however small the two are. */
void nml_view_top(const struct nml_page *page, const struct nml_snapshot *snapshot, size_t rows,
                  struct nml_top_view *view);

/* Moves the selection, or scrolls; down if steps is positive. */
int nml_top_move(const struct nml_snapshot *snapshot, int steps, struct nml_top_view *view);
