/* The snapshot's saved form, described in docs/snapshot.md. */
#pragma once

#include "model/snapshot.h"

#define NML_SNAPSHOT_FORMAT "numalens/1"

int nml_snapshot_write_json(const struct nml_snapshot *snapshot, struct nml_text *out);

/* Fills a new snapshot. A zero byte must follow the text. */
int nml_snapshot_read_json(const char *text, size_t length, struct nml_snapshot *snapshot,
                           struct nml_error *error);
