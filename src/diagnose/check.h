/* What a rule speaks through. A rule that neither reports nor skips has passed. */
#pragma once

#include "model/snapshot.h"

enum nml_part {
    NML_SUMMARY,
    NML_EVIDENCE, /* each call is one item */
    NML_COST,
    NML_REMEDY,
};

struct nml_check {
    const struct nml_snapshot *snapshot;
    const struct nml_machine *machine;
    /* For a rule to set. */
    bool out_of_memory;

    /* The rest belongs to check.c. */
    struct nml_snapshot *verdict;
    const char *id;
    struct nml_finding *finding;
    bool spoke;
};

int nml_check_run(struct nml_snapshot *snapshot, const char *id,
                  void (*rule)(struct nml_check *check));

/* The rule cannot tell; reason completes "skipped, because ...". */
void nml_check_skip(struct nml_check *check, const char *reason);
void nml_check_skip_without_root(struct nml_check *check, const char *reason);

/* Opens a finding about some nodes or, given NULL, about the machine. */
void nml_check_report(struct nml_check *check, enum nml_severity severity,
                      enum nml_confidence confidence, const struct nml_idset *nodes);

/* The same about something with a name; the subject is then "KIND:NAME". */
void nml_check_report_on(struct nml_check *check, enum nml_severity severity,
                         enum nml_confidence confidence, const char *kind, const char *name);

/* Adds a sentence to the open finding, and capitalises it. */
void nml_check_say(struct nml_check *check, enum nml_part part, const char *format, ...)
    NML_PRINTF(3);
