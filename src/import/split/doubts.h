/* Tells the reader where outputs may have gone to the wrong machine. */
#pragma once

#include "import/split/group.h"

/* Starts as {.notes = ...}. */
struct nml_doubts {
    struct nml_strings *notes;
    /* Outputs that repeat an earlier one, and are taken as the same machine's. */
    int repetitions;
};

/* Before a section joins a machine that it does not name by a host or a heading. */
int nml_doubt_joining(struct nml_doubts *doubts, const struct nml_output_group *machine,
                      const struct nml_output_group *section, bool is_current);

/* Once, when every section has its machine. */
int nml_doubt_machines(struct nml_doubts *doubts, const struct nml_output_group *machines,
                       size_t count);
