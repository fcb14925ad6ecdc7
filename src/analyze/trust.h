/* Selects the measurements of a snapshot that rules and plans may rely on. */
#pragma once

#include "model/snapshot.h"

const struct nml_measurement *nml_latest_measurement(const struct nml_snapshot *snapshot,
                                                     enum nml_measurement_kind kind);

/* Whether a test of latency or bandwidth reflects the real cost of memory. */
bool nml_is_trusted(const struct nml_measurement *measurement);

/*
 * Of the trusted matrices of a kind, the one with the most reliable points; of several such, the
 * one with the best figures, since other work only ever makes them worse. NULL if there is none.
 */
const struct nml_measurement *nml_trusted_matrix(const struct nml_snapshot *snapshot,
                                                 enum nml_measurement_kind kind);
