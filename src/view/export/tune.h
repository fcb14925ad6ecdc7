/* The run-time remedies, as something for the operator to read and then apply. */
#pragma once

#include "diagnose/tunables.h"

/*
 * A shell script. Before it changes anything, it writes a script that undoes the changes. It can be
 * run again after a failure.
 */
void nml_view_tune_script(struct nml_text *out, const struct nml_snapshot *snapshot,
                          const struct nml_tunables *tunables);

void nml_view_tuned_profile(struct nml_text *out, const struct nml_snapshot *snapshot,
                            const struct nml_tunables *tunables);
