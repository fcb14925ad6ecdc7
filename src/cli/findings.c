#include "cli/findings.h"

#include <string.h>

static const char *rule_id_at(const struct command *command, size_t index)
{
    (void)command;
    return nml_rule_id(index);
}

static int read_ignored(const struct option_spec *spec, const char *value, void *member,
                        struct nml_error *error)
{
    return nml_ignore_pattern_is_valid(value) ? nml_strings_add(member, value)
                                              : option_refuse(spec, NULL, value, error);
}

static const struct option_spec specs[] = {
    {"fail-on", "SEVERITY",
     TR_LATER("exit with 3 if a finding is at least this severe: problem, advice or note"),
     OPTION_ENUM(finding_options, fail_on, nml_severity_names)},
    {"ignore", "ID[:SUBJECT]", TR_LATER("leave out the findings with this id; can be repeated"),
     OPTION_CUSTOM(finding_options, ignored, struct nml_strings, read_ignored),
     .choice_at = rule_id_at},
    {0},
};

static void release(void *values)
{
    nml_strings_release(&((struct finding_options *)values)->ignored);
}

const struct option_group finding_options = {.options = specs, .release = release};

int session_survey(struct session *session, enum nml_survey survey)
{
    const struct nml_selector *target = &session->invocation->target;
    struct nml_root root;
    int rc;

    if (!session->live) {
        return 0;
    }
    rc = nml_root_open_live(&root);
    if (rc == 0) {
        rc = target->kind ? nml_inspect_target(&root, target, session->snapshot, session->error)
                          : nml_survey_processes(&root, survey, session->snapshot);
        nml_root_close(&root);
    }
    return rc;
}

int session_note_ignored(struct session *session, const struct finding_options *options,
                         const struct nml_strings *ignored_findings)
{
    struct nml_strings so_far = session->unmatched_ignores;
    int rc = 0;

    session->unmatched_ignores = (struct nml_strings){0};
    NML_FOR_EACH (pattern, *(so_far.unknown ? &options->ignored : &so_far)) {
        if (rc == 0 && strchr(*pattern, ':') && !nml_strings_contain(ignored_findings, *pattern)) {
            rc = nml_strings_add(&session->unmatched_ignores, *pattern);
        }
    }
    nml_strings_release(&so_far);
    return rc;
}

int session_diagnose(struct session *session, const struct finding_options *options,
                     enum nml_category category)
{
    int rc = nml_diagnose_only(session->snapshot, category);

    NML_FOR_EACH (pattern, options->ignored) {
        rc = rc < 0 ? rc : nml_ignore_findings(session->snapshot, *pattern);
    }
    NML_FOR_EACH (finding, session->snapshot->findings) {
        session->fail_on_matched |= options->fail_on && finding->severity >= options->fail_on;
    }
    return rc < 0 ? rc
                  : session_note_ignored(session, options, &session->snapshot->ignored_findings);
}

int session_examine(struct session *session, const struct finding_options *options,
                    const struct nml_request *request, nml_experiment *set)
{
    /* First, so that our own measuring does not disturb the processes. */
    int rc = session_survey(session, set ? NML_SURVEY_BUSY : NML_SURVEY_INSTANT);

    rc = rc < 0 || !set ? rc : session_measure(session, request, set);
    return rc < 0 ? rc : session_diagnose(session, options, NML_CATEGORY_UNKNOWN);
}
