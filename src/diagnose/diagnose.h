/* From a snapshot to a verdict. Nothing here does any I/O. */
#pragma once

#include "model/snapshot.h"

/* What a rule is about. */
enum nml_category {
    NML_CATEGORY_UNKNOWN,
    /* Whether the kernel sees the nodes that the hardware has. */
    NML_CATEGORY_NUMA_MODE,
    /* The size and speed of each node's memory. */
    NML_CATEGORY_NODES,
    /* How full each node is. */
    NML_CATEGORY_PRESSURE,
    NML_CATEGORY_DIMMS,
    NML_CATEGORY_CPUS,
    /* Figures against those of healthy machines: symptoms, which earlier rules may explain. */
    NML_CATEGORY_FIGURES,
    NML_CATEGORY_DEVICES,
    NML_CATEGORY_PROCESSES,
    NML_CATEGORY_SETTINGS,
};

/* NML_CATEGORY_UNKNOWN if no rule has this id. */
enum nml_category nml_category_of(const char *finding_id);

/* Replaces the snapshot's verdict, findings, and lists of skipped and passed checks. */
int nml_diagnose(struct nml_snapshot *snapshot);

/* The same with only the rules of one category. */
int nml_diagnose_only(struct nml_snapshot *snapshot, enum nml_category category);

/* The id of each rule in turn, then NULL. */
const char *nml_rule_id(size_t index);

/* Moves the findings that "ID" or "ID:SUBJECT" names to ignored_findings, and judges anew. */
int nml_ignore_findings(struct nml_snapshot *snapshot, const char *pattern);

/* Whether a pattern's ID is that of a rule. */
bool nml_ignore_pattern_is_valid(const char *pattern);
