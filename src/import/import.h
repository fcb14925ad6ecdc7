/* Reads the output of other tools, as an operator would paste it. */
#pragma once

#include "model/snapshot.h"

/*
 * Adds what the text says to a settled snapshot. notes gets what was recognised on which lines, and
 * remarks on it; those depend on the text's layout, which is why the snapshot does not hold them.
 * -ENODATA if nothing was recognised; -EINVAL for two machines, or a table cut short.
 */
int nml_import(const struct nml_text *text, struct nml_snapshot *snapshot,
               struct nml_strings *notes, struct nml_error *error);

/* "lscpu, numactl -H, ..." */
struct nml_phrase nml_importers_phrase(void);
