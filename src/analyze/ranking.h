/* Which candidates of a trial the figures tell apart. */
#pragma once

#include "model/measurement.h"

/* Fewer support no verdict. */
#define NML_LEAST_ROUNDS 5
#define NML_MOST_ROUNDS 1000

struct nml_rounds {
    double figures[NML_MOST_ROUNDS];
};

/*
 * Gives each of a trial's points its value, 95 % confidence interval and standing, from the first
 * `count` figures of the rounds with the same index. count is at least 2.
 */
void nml_judge_trial(struct nml_measurement *trial, const struct nml_rounds *rounds, size_t count);
