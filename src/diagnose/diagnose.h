/* From a snapshot to a verdict. Nothing here does any I/O. */
#pragma once

#include "model/snapshot.h"

/* Replaces the snapshot's findings, and its lists of skipped and passed checks. */
int nml_diagnose(struct nml_snapshot *snapshot);

/* The same by only those rules whose ids begin with prefix. */
int nml_diagnose_only(struct nml_snapshot *snapshot, const char *prefix);

/* The id of each rule in turn, then NULL. */
const char *nml_rule_id(size_t index);

/* Drops the findings that "ID" or "ID:SUBJECT" names. */
void nml_ignore_findings(struct nml_snapshot *snapshot, const char *pattern);

/* Whether a pattern's ID is that of a rule. */
bool nml_ignore_pattern_is_valid(const char *pattern);
