#include "model/diff.h"

#define MOST_CHANGES 1000000

static const char *const sections[] = {
    [NML_HARDWARE] = "hardware",
    [NML_SETTINGS] = "settings",
    [NML_FINDINGS] = "findings",
};
const struct nml_names nml_section_names = NML_NAMES(sections);

static const char *const verdicts[] = {
    [NML_WITHIN_NOISE] = "same",
    [NML_GOT_BETTER] = "better",
    [NML_GOT_WORSE] = "worse",
    [NML_DOUBTFUL] = "doubtful",
};
const struct nml_names nml_diff_verdict_names = NML_NAMES(verdicts);

static const struct nml_field change_fields[] = {
    NML_ENUM_FIELD(nml_change, section, NML_REQUIRED, nml_section_names),
    NML_FIELD(nml_change, key, NML_REQUIRED),
    NML_FIELD(nml_change, label, NML_NULLABLE),
    NML_FIELD(nml_change, before, NML_NULLABLE),
    NML_FIELD(nml_change, after, NML_NULLABLE),
};
const struct nml_schema nml_change_schema = NML_SCHEMA(nml_change, change_fields, MOST_CHANGES);

static const struct nml_field ratio_fields[] = {
    NML_FIELD(nml_ratio, ratio, NML_NULLABLE),
    NML_FIELD(nml_ratio, factor, NML_NULLABLE),
    NML_FIELD(nml_ratio, noise, NML_NULLABLE),
    NML_ENUM_FIELD(nml_ratio, verdict, NML_NULLABLE, nml_diff_verdict_names),
    NML_RECORD_FIELD(nml_ratio, before, NML_REQUIRED, nml_point_schema),
    NML_RECORD_FIELD(nml_ratio, after, NML_REQUIRED, nml_point_schema),
};
const struct nml_schema nml_ratio_schema = NML_SCHEMA(nml_ratio, ratio_fields, NML_MOST_POINTS);

static const struct nml_field pairing_fields[] = {
    NML_ENUM_FIELD(nml_pairing, kind, NML_REQUIRED, nml_measurement_kind_names),
    NML_FIELD(nml_pairing, unit, NML_NULLABLE),
    NML_FIELD(nml_pairing, comparable, NML_NULLABLE),
    NML_FIELD(nml_pairing, caveats, NML_NULLABLE),
    NML_FIELD(nml_pairing, only_before, NML_NULLABLE),
    NML_FIELD(nml_pairing, only_after, NML_NULLABLE),
    NML_RECORD_FIELD(nml_pairing, local, NML_OPTIONAL, nml_ratio_schema),
    NML_RECORDS_FIELD(nml_pairing, points, NML_NULLABLE, nml_ratio_schema),
};
const struct nml_schema nml_pairing_schema =
    NML_SCHEMA(nml_pairing, pairing_fields, (size_t)2 * NML_MOST_MEASUREMENTS);

static const struct nml_field diff_fields[] = {
    NML_FIELD(nml_diff, before, NML_NULLABLE),
    NML_FIELD(nml_diff, after, NML_NULLABLE),
    NML_ENUM_FIELD(nml_diff, verdict_before, NML_OPTIONAL, nml_verdict_names),
    NML_ENUM_FIELD(nml_diff, verdict_after, NML_OPTIONAL, nml_verdict_names),
    NML_RECORDS_FIELD(nml_diff, changes, NML_NULLABLE, nml_change_schema),
    NML_RECORDS_FIELD(nml_diff, measurements, NML_NULLABLE, nml_pairing_schema),
};
const struct nml_schema nml_diff_schema = NML_SCHEMA(nml_diff, diff_fields, 0);
