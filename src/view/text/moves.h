/* What pin did, and how to undo it. */
#pragma once

#include "place/pin.h"
#include "view/view.h"

struct nml_pin_report {
    const struct nml_pin_request *request;
    const struct nml_instance *instance;
    const char *near;
    const struct nml_moves *moves;
    const struct nml_process *before;
    /* With its pages counted again, if they were to move; otherwise NULL. */
    const struct nml_process *after;
};

void nml_view_moves(const struct nml_page *page, const struct nml_pin_report *report);

/* One line of shell commands that give the threads their old CPUs back. */
void nml_write_undo(struct nml_text *out, const struct nml_moves *moves, int pid,
                    bool whole_process);
