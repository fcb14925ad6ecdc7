/* Combines the machines of several inputs. Private to load/. */
#pragma once

#include "import/excerpt.h"

/*
 * Moves what the inputs have into an empty list, as nml_load_machines describes. picked is the
 * only machine to keep, from 1, or 0 for all.
 */
int nml_join_inputs(const char *const *paths, struct nml_excerpts *inputs, size_t count, int picked,
                    struct nml_excerpts *machines, struct nml_error *error);
