/*
 * An experiment runs several times, each with new buffers, and other experiments in between. The
 * differences between these rounds say how much the next run will differ.
 */
#pragma once

#include "measure/probes/traffic.h"

#define NML_MOST_ROUNDS 8

/* What one round found for one point. */
struct nml_visit {
    double value;
    double bandwidth_gbs;
    double c2c_ns;
    bool disturbed;
    bool unsteady;
};

struct nml_history {
    /* The point is the first round's until it is pooled. */
    struct nml_visit visits[NML_MOST_ROUNDS];
    int count;
};

/* The rounds of one experiment. Starts as {0}. */
struct nml_series {
    struct nml_measurement measurement;
    int rounds;
    bool has_ended;
    /* How long the last round took. */
    int64_t round_ns;
    int points_planned;
    /* Why the first round lacks points, if it does. */
    struct nml_error shortfall;
    /* By point; NULL until the second round. */
    struct nml_history *histories;
    size_t next_point;
    /* The winners of the first round's calibrations, in order. */
    NML_LIST(struct nml_tuning) tunings;
    size_t next_tuning;
};

/* Notes a later round's point. One that the first round lacks is dropped. */
int nml_add_visit(struct nml_series *series, struct nml_measurement *measurement,
                  const struct nml_point *point);

/* Sets each point from all its visits, and counts those that are too wide. It can be repeated. */
int nml_pool_rounds(struct nml_series *series);

/* Both accept NULL for an experiment without rounds. */
bool nml_recall_tuning(struct nml_series *series, struct nml_tuning *tuning);
int nml_keep_tuning(struct nml_series *series, struct nml_tuning tuning);

void nml_series_release(struct nml_series *series);
