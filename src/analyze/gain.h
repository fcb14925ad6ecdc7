/* Whether a new placement beats the old, from rounds in which each had one window. */
#pragma once

#include "model/programs/sharing.h"

#define NML_LEAST_GAIN_ROUNDS 5
#define NML_MOST_GAIN_ROUNDS 200

/* Starts as {0}. */
struct nml_gains {
    double logs[NML_MOST_GAIN_ROUNDS];
    size_t count;
};

/* Rates of progress. A round in which either is NaN, or both are 0, is left out. */
void nml_gains_add(struct nml_gains *gains, double old_rate, double new_rate);

/*
 * Sets the placement's verdict, gain, interval and rounds. The interval is wider with several
 * rivals, so that one of them is called faster by chance in 1 trial of 40 at most.
 */
void nml_judge_gains(const struct nml_gains *gains, size_t rivals, struct nml_proposal *placement);
