/* Reads the output of other tools, as an operator would paste it. */
#pragma once

#include "import/excerpt.h"

/*
 * Adds the text's machines to an empty list, which the caller releases even after a failure. notes
 * gets what was recognised on which lines, and what was not. Notes depend on the text's layout, so
 * they are not part of a snapshot. -ENODATA if nothing was recognised; -EINVAL for an incomplete
 * table, unless there are several machines: then its machine has a warning instead.
 */
int nml_import_machines(const struct nml_text *text, struct nml_excerpts *machines,
                        struct nml_strings *notes, struct nml_error *error);

/* The same for the text of one machine, whose facts are added to a settled snapshot. */
int nml_import(const struct nml_text *text, struct nml_snapshot *snapshot,
               struct nml_strings *notes, struct nml_error *error);

/* "lscpu, numactl -H, ..." */
struct nml_phrase nml_importers_phrase(void);
