/* Whether two measurements of a kind timed the same thing. */
#pragma once

#include "model/measurement.h"

/* A hash, which is equal for two measurements that can be compared. */
uint64_t nml_method_of(const struct nml_measurement *measurement);

/* Adds a line for each way in which their methods differ. */
int nml_method_caveats(const struct nml_measurement *before, const struct nml_measurement *after,
                       struct nml_strings *caveats);

/* Adds "Threads: 1 in A, 2 in B." */
int nml_add_number_caveat(struct nml_strings *caveats, const char *what, int64_t was, int64_t is);
