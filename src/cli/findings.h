/* The options and steps that the commands with findings share. */
#pragma once

#include "cli/measuring.h"
#include "diagnose/diagnose.h"
#include "discover/processes/processes.h"

struct finding_options {
    /* 0 for never. */
    enum nml_severity fail_on;
    struct nml_strings ignored;
};

extern const struct option_group finding_options;

/* clang-format off */
#define FINDING_OPTIONS(record, member, names) \
    {&finding_options, TYPED_OFFSET(record, member, struct finding_options), (names)}
/* clang-format on */

/* Looks at the target or, with none, at all processes; only on this host. */
int session_survey(struct session *session, enum nml_survey survey);

/* Takes one machine's ignored_findings, so that the session can warn of what matched nowhere. */
int session_note_ignored(struct session *session, const struct finding_options *options,
                         const struct nml_strings *ignored_findings);

/*
 * Runs the rules of a category or, given NML_CATEGORY_UNKNOWN, all of them. Drops the findings to
 * --ignore, and notes whether --fail-on matches.
 */
int session_diagnose(struct session *session, const struct finding_options *options,
                     enum nml_category category);

/* Surveys, measures unless the set is NULL, and diagnoses: a verdict on the whole host. */
int session_examine(struct session *session, const struct finding_options *options,
                    const struct nml_request *request, nml_experiment *set);
