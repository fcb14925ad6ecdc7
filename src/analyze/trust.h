/* Which of a snapshot's measurements to go by. */
#pragma once

#include "model/snapshot.h"

const struct nml_measurement *nml_latest_measurement(const struct nml_snapshot *snapshot,
                                                     enum nml_measurement_kind kind);

/* The latest matrix of a kind that says what memory costs here, or NULL. */
const struct nml_measurement *nml_trusted_matrix(const struct nml_snapshot *snapshot,
                                                 enum nml_measurement_kind kind);
