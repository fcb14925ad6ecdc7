/* What differs between two snapshots. */
#pragma once

#include "model/finding.h"
#include "model/measurement.h"

enum nml_section {
    NML_SECTION_UNKNOWN,
    NML_HARDWARE,
    NML_SETTINGS,
    NML_FINDINGS,
};

struct nml_change {
    enum nml_section section;
    /* A fact's key, or a finding's id and subject. */
    char *key;
    char *label;
    char *before;
    char *after;
    struct json_t *foreign;
};

enum nml_diff_verdict {
    NML_DIFF_VERDICT_UNKNOWN,
    NML_WITHIN_NOISE,
    NML_GOT_BETTER,
    NML_GOT_WORSE,
    /* A point was disturbed, or the methods cannot be compared. */
    NML_DOUBTFUL,
};

struct nml_ratio {
    struct nml_point before;
    struct nml_point after;
    /* After over before; and that or its inverse, whichever is at least 1. */
    double ratio;
    double factor;
    /* A factor of up to 1 + noise counts as no change. */
    double noise;
    enum nml_diff_verdict verdict;
    struct json_t *foreign;
};

/* A measurement of each snapshot, or of only one. */
struct nml_pairing {
    enum nml_measurement_kind kind;
    bool comparable;
    char *unit;
    struct nml_strings caveats;
    /* Of a matrix of several nodes: the mean local latency, or the total local bandwidth. */
    struct nml_ratio local;
    NML_LIST(struct nml_ratio) points;
    /* Points without a counterpart. */
    int only_before;
    int only_after;
    struct json_t *foreign;
};

struct nml_diff {
    char *before;
    char *after;
    enum nml_verdict verdict_before;
    enum nml_verdict verdict_after;
    NML_LIST(struct nml_change) changes;
    NML_LIST(struct nml_pairing) measurements;
    struct json_t *foreign;
};

extern const struct nml_schema nml_diff_schema;
extern const struct nml_schema nml_change_schema;
extern const struct nml_schema nml_pairing_schema;
extern const struct nml_schema nml_ratio_schema;
extern const struct nml_names nml_section_names;
extern const struct nml_names nml_diff_verdict_names;
