/* Snapshots from text, and what the rules report about them. */
#pragma once

#include "model/snapshot.h"

/* From a paste, or from the members of a JSON snapshot, written with ' for ". */
struct nml_snapshot *snapshot_of_paste(const char *format, ...) NML_PRINTF(1);
struct nml_snapshot *snapshot_of_json(const char *format, ...) NML_PRINTF(1);

/* Diagnoses, and returns the first finding with this id, or NULL. It must have all its parts. */
const struct nml_finding *find_finding(struct nml_snapshot *snapshot, const char *id);

/* Expects "SEVERITY SUBJECT", "passed" or "skipped", and frees the snapshot. */
#define expect(snapshot, id, verdict) \
    assert_string_equal(take_verdict((snapshot), (id)).text, (verdict))
struct nml_phrase take_verdict(struct nml_snapshot *snapshot, const char *id);

/* Expects the finding to have these words somewhere, and frees the snapshot. */
void assert_says(struct nml_snapshot *snapshot, const char *id, const char *part);
