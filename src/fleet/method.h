/* Whether two measurements of a kind timed the same thing. */
#pragma once

#include "model/measurement.h"

/* Equal for two that can be compared. */
uint64_t nml_method_of(const struct nml_measurement *measurement);

/* A sentence for each way in which they cannot. */
int nml_method_caveats(const struct nml_measurement *before, const struct nml_measurement *after,
                       struct nml_strings *caveats);

/* Adds "Threads: 1, then 2." */
int nml_add_number_caveat(struct nml_strings *caveats, const char *what, int64_t was, int64_t is);
