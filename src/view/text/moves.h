/* What pin did, and how to undo it. */
#pragma once

#include "place/running.h"
#include "place/undo.h"
#include "view/view.h"

struct nml_pin_report {
    const struct nml_move_request *request;
    const struct nml_plan *plan;
    const char *near;
    const struct nml_move_result *result;
};

void nml_view_moves(const struct nml_page *page, const struct nml_pin_report *report);

void nml_view_undone(const struct nml_page *page, const struct nml_moves *moves,
                     const struct nml_undone *undone);

/* The same for optimize --undo. */
void nml_view_unoptimized(const struct nml_page *page, const struct nml_undone *undone);
