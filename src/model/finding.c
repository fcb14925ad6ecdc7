#include "model/finding.h"

#include <errno.h>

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
const struct nml_names nml_confidence_names = NML_NAMES(confidences);

static const char *const verdicts[] = {
    [NML_PROBLEMS] = "problems",
    [NML_CLEAR] = "clear",
    [NML_INCONCLUSIVE] = "inconclusive",
};
const struct nml_names nml_verdict_names = NML_NAMES(verdicts);

static const struct nml_field finding_fields[] = {
    NML_FIELD(nml_finding, id, NML_REQUIRED),
    NML_FIELD(nml_finding, subject, NML_NULLABLE),
    NML_ENUM_FIELD(nml_finding, severity, NML_NULLABLE, nml_severity_names),
    NML_ENUM_FIELD(nml_finding, confidence, NML_NULLABLE, nml_confidence_names),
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

int nml_finding_copy(struct nml_finding *copy, const struct nml_finding *finding)
{
    bool failed = nml_string_set(&copy->id, finding->id) < 0 ||
                  nml_string_set(&copy->subject, finding->subject) < 0 ||
                  nml_string_set(&copy->summary, finding->summary) < 0 ||
                  nml_string_set(&copy->cost, finding->cost) < 0 ||
                  nml_string_set(&copy->remedy, finding->remedy) < 0;

    copy->severity = finding->severity;
    copy->confidence = finding->confidence;
    NML_FOR_EACH (item, finding->evidence) {
        failed |= nml_strings_add(&copy->evidence, *item) < 0;
    }
    return failed ? -ENOMEM : 0;
}
