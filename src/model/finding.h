/* What the rules found, and which checks they skipped. */
#pragma once

#include "model/schema.h"

/* In rising order. */
enum nml_severity {
    NML_SEVERITY_UNKNOWN,
    NML_NOTE,
    NML_ADVICE,
    NML_PROBLEM,
};

enum nml_confidence {
    NML_CONFIDENCE_UNKNOWN,
    NML_LIKELY,
    NML_CERTAIN,
};

enum nml_verdict {
    NML_VERDICT_UNKNOWN,
    NML_PROBLEMS,
    NML_CLEAR,
    /* No problem was found, but too little was checked to say that there is none. */
    NML_INCONCLUSIVE,
};

struct nml_finding {
    char *id;
    /* "machine", "node:LIST", "device:NAME", "pid:N" or "mount:PATH". */
    char *subject;
    enum nml_severity severity;
    enum nml_confidence confidence;
    char *summary;
    struct nml_strings evidence;
    char *cost;
    char *remedy;
    struct json_t *foreign;
};

struct nml_skipped_check {
    char *id;
    char *reason;
    bool needs_root;
    struct json_t *foreign;
};

extern const struct nml_schema nml_finding_schema;
extern const struct nml_schema nml_skipped_check_schema;
extern const struct nml_names nml_severity_names;
extern const struct nml_names nml_confidence_names;
extern const struct nml_names nml_verdict_names;

/* All of copy's fields must be unknown. */
int nml_finding_copy(struct nml_finding *copy, const struct nml_finding *finding);
