/* Measuring for the stand-ins, whose layouts have no place for gaps, marks or warnings. */
#pragma once

#include "measure/experiments.h"

/*
 * An incomplete measurement is a failure, and warnings go to standard error. The result lasts until
 * the next call.
 */
int measure_completely(struct nml_snapshot *snapshot, const struct nml_request *request,
                       nml_experiment *experiment, const struct nml_measurement **result,
                       struct nml_error *error);
