/* Reads the output of other tools, as an operator would paste it. */
#pragma once

#include "model/snapshot.h"

/*
 * Adds the text's facts to a settled snapshot. notes gets what was recognised on which lines, and
 * what was missing. Notes depend on the text's layout, so they are not part of the snapshot.
 * -ENODATA if nothing was recognised; -EINVAL for two machines or an incomplete table.
 */
int nml_import(const struct nml_text *text, struct nml_snapshot *snapshot,
               struct nml_strings *notes, struct nml_error *error);

/* "lscpu, numactl -H, ..." */
struct nml_phrase nml_importers_phrase(void);
