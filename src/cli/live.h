/* Experiments on this host, with Ctrl-C and progress. */
#pragma once

#include "measure/experiments.h"

/* -EINTR if Ctrl-C was pressed; the snapshot then has the points that were finished. */
int live_measure(struct nml_snapshot *snapshot, const struct nml_request *request,
                 nml_experiment *experiment, struct nml_error *error);

/* The map of this host, for a command without a session. */
int live_discover(struct nml_snapshot **snapshot, struct nml_error *error);

/*
 * For a layout that has no place for gaps, marks or warnings: an incomplete measurement is a
 * failure, and the rest goes to standard error. The result lasts until the next call.
 */
int live_measure_whole(struct nml_snapshot *snapshot, const struct nml_request *request,
                       nml_experiment *experiment, const struct nml_measurement **result,
                       struct nml_error *error);
