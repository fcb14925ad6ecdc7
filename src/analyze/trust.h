/* Selects the measurements of a snapshot that rules and plans may rely on. */
#pragma once

#include "model/snapshot.h"

const struct nml_measurement *nml_latest_measurement(const struct nml_snapshot *snapshot,
                                                     enum nml_measurement_kind kind);

/* The latest matrix of a kind that reflects the real cost of memory, or NULL. */
const struct nml_measurement *nml_trusted_matrix(const struct nml_snapshot *snapshot,
                                                 enum nml_measurement_kind kind);
