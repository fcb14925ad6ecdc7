/* Ranks the candidates of a trial. */
#pragma once

#include "model/measurement.h"

/* With fewer rounds, no candidate is ranked. */
#define NML_LEAST_ROUNDS 5
#define NML_MOST_ROUNDS 1000

struct nml_rounds {
    double figures[NML_MOST_ROUNDS];
};

/*
 * Sets the value, 95 % confidence interval and standing of each point i from the first `count`
 * figures of rounds[i]. count is at least 2.
 */
void nml_judge_trial(struct nml_measurement *trial, const struct nml_rounds *rounds, size_t count);
