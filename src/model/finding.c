#include "model/finding.h"

#define MOST_FINDINGS 65536

static const char *const severities[] = {
    [NML_NOTE] = "note",
    [NML_ADVICE] = "advice",
    [NML_PROBLEM] = "problem",
};
const struct nml_names nml_severity_names = NML_NAMES(severities);

static const char *const confidences[] = {
    [NML_LIKELY] = "likely",
    [NML_CERTAIN] = "certain",
};
static const struct nml_names confidence_names = NML_NAMES(confidences);

static const struct nml_field finding_fields[] = {
    NML_FIELD(nml_finding, id, NML_REQUIRED),
    NML_FIELD(nml_finding, subject, NML_NULLABLE),
    NML_ENUM_FIELD(nml_finding, severity, NML_NULLABLE, nml_severity_names),
    NML_ENUM_FIELD(nml_finding, confidence, NML_NULLABLE, confidence_names),
    NML_FIELD(nml_finding, summary, NML_NULLABLE),
    NML_FIELD(nml_finding, evidence, NML_NULLABLE),
    NML_FIELD(nml_finding, cost, NML_NULLABLE),
    NML_FIELD(nml_finding, remedy, NML_NULLABLE),
};
const struct nml_schema nml_finding_schema = NML_SCHEMA(nml_finding, finding_fields, MOST_FINDINGS);

static const struct nml_field skipped_check_fields[] = {
    NML_FIELD(nml_skipped_check, id, NML_REQUIRED),
    NML_FIELD(nml_skipped_check, reason, NML_NULLABLE),
    NML_FIELD(nml_skipped_check, needs_root, NML_NULLABLE),
};
const struct nml_schema nml_skipped_check_schema =
    NML_SCHEMA(nml_skipped_check, skipped_check_fields, MOST_FINDINGS);
