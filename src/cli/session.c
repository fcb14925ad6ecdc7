#include "cli/session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyze/analyze.h"
#include "cli/input.h"
#include "cli/live.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "diagnose/diagnose.h"
#include "load/source.h"
#include "model/json/snapshot_json.h"
#include "model/merge.h"

static int add_input(struct session *session, const char *path)
{
    struct nml_snapshot *more = NULL;
    int rc = input_read(path, true, &more, session->error);

    if (rc == 0) {
        rc = nml_snapshot_merge(session->snapshot, more, session->error);
        if (rc == -EINVAL) {
            nml_error_set(session->error,
                          "%s describes another machine than the inputs before it: %s; give each "
                          "machine a run of its own",
                          input_name(path).text, session->error->message);
        }
    }
    nml_snapshot_free(more);
    return rc;
}

static enum nml_depth depth_for(const struct invocation *invocation)
{
    if (!command_places(invocation->command) || invocation->command->formats & FORMAT(CSV) ||
        invocation->format == FORMAT_JSON) {
        return NML_DEPTH_ALL;
    }
    return invocation->given & OPTION(NEAR) ? NML_DEPTH_DEVICES : NML_DEPTH_CPUS;
}

static int load(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    int rc = 0;

    if (invocation->inputs.count > 0) {
        input_prepare();
    }
    if (reads_own_inputs(invocation->command) || invocation->command->needs_no_snapshot) {
        return 0;
    }
    if (invocation->inputs.count == 0) {
        rc = nml_discover_live(depth_for(invocation), session->snapshot, session->error);
        /* The host is no input of the user's, so its faults are not bad input. */
        return rc == -EINVAL ? -EIO : rc;
    }
    NML_FOR_EACH (path, invocation->inputs) {
        rc = rc < 0 ? rc : add_input(session, *path);
    }
    NML_FOR_EACH (measurement, session->snapshot->measurements) {
        rc = rc < 0 ? rc : nml_analyze(&session->snapshot->machine, measurement);
    }
    /* A saved plan or verdict is never passed on: today's rules speak instead. */
    if (command_places(invocation->command)) {
        nml_record_release(&nml_plan_schema, &session->snapshot->plan);
    }
    return rc == 0 && !session->snapshot->findings.unknown ? nml_diagnose(session->snapshot) : rc;
}

int session_measure(struct session *session, nml_experiment *experiment)
{
    const struct invocation *invocation = session->invocation;
    const int rc =
        invocation->inputs.count > 0
            ? 0
            : live_measure(session->snapshot, &invocation->request, experiment, session->error);

    session->interrupted = rc == -EINTR;
    return session->interrupted ? 0 : rc;
}

int session_survey(struct session *session, enum nml_survey survey)
{
    const int pid = session->invocation->pid;
    struct nml_root root;
    int rc;

    if (session->invocation->inputs.count > 0) {
        return 0;
    }
    rc = nml_root_open_live(&root);
    if (rc == 0) {
        rc = pid ? nml_watch_processes(&root, &pid, 1, true, session->snapshot, session->error)
                 : nml_survey_processes(&root, survey, session->snapshot);
        nml_root_close(&root);
    }
    return rc;
}

int session_diagnose(struct session *session, enum nml_category category)
{
    const struct invocation *invocation = session->invocation;
    const int rc = nml_diagnose_only(session->snapshot, category);

    NML_FOR_EACH (pattern, invocation->ignored) {
        nml_ignore_findings(session->snapshot, *pattern);
    }
    NML_FOR_EACH (finding, session->snapshot->findings) {
        session->fail_on_matched |= invocation->fail_on && finding->severity >= invocation->fail_on;
    }
    return rc;
}

int session_examine(struct session *session, nml_experiment *set)
{
    const bool measures = !(session->invocation->given & OPTION(NO_MEASURE));
    /* First, while our own measuring is not in their way. */
    int rc = session_survey(session, measures ? NML_SURVEY_BUSY : NML_SURVEY_INSTANT);

    rc = rc < 0 || !measures ? rc : session_measure(session, set);
    return rc < 0 ? rc : session_diagnose(session, NML_CATEGORY_UNKNOWN);
}

void session_show_measurement(struct session *session, const struct nml_measurement *measurement)
{
    nml_view_measurement(&session->page, &session->snapshot->machine, measurement);
    nml_view_csv_rows(&session->csv, measurement);
}

void session_show_all(struct session *session)
{
    nml_view_heading(&session->page, &session->snapshot->machine);
    NML_FOR_EACH (measurement, session->snapshot->measurements) {
        session_show_measurement(session, measurement);
    }
}

static bool is_asked_for(const struct invocation *invocation, enum nml_measurement_kind kind,
                         const struct nml_measurement *measurement)
{
    const struct nml_conditions *conditions = &measurement->conditions;

    return measurement->kind == kind &&
           (!(invocation->given & OPTION(PATTERN)) ||
            conditions->pattern == invocation->request.pattern) &&
           (!(invocation->given & OPTION(TRAFFIC)) ||
            conditions->traffic == invocation->request.traffic);
}

static bool show_kind(struct session *session, enum nml_measurement_kind kind)
{
    bool shown = false;

    NML_FOR_EACH (measurement, session->snapshot->measurements) {
        if (is_asked_for(session->invocation, kind, measurement)) {
            session_show_measurement(session, measurement);
            shown = true;
        }
    }
    return shown;
}

static int refuse_mode(struct session *session, const struct mode *mode)
{
    const struct invocation *invocation = session->invocation;
    const enum nml_measurement_kind kind = mode->kind;

    return NML_FAIL(
        session->error, -EINVAL,
        "the input has no %s%s, and --from measures nothing; run numalens %s%s --json "
        "on that machine",
        invocation->given & (OPTION(PATTERN) | OPTION(TRAFFIC)) ? "such " : "",
        nml_kind_of(kind)->name, invocation->command->name,
        mode->option ? nml_phrase_of(" --%s", option_specs[__builtin_ctzll(mode->option)].name).text
                     : "");
}

int session_show_mode(struct session *session, const struct mode *modes, size_t count)
{
    const struct mode *chosen = modes;
    bool shown;
    int rc;

    for (size_t i = 1; i < count; i++) {
        chosen = session->invocation->given & modes[i].option ? &modes[i] : chosen;
    }
    rc = session_measure(session, nml_experiment_of(chosen->kind));
    if (rc < 0) {
        return rc;
    }
    nml_view_heading(&session->page, &session->snapshot->machine);
    shown = show_kind(session, chosen->kind);
    if (!shown && chosen == modes) {
        for (size_t i = 1; i < count; i++) {
            shown |= show_kind(session, modes[i].kind);
        }
    }
    return shown || session->interrupted ? 0 : refuse_mode(session, chosen);
}

/* A program that is only watched keeps standard output to itself. */
static int result_stream(const struct invocation *invocation)
{
    return invocation->command->passes_status && invocation->program ? STDERR_FILENO
                                                                     : STDOUT_FILENO;
}

static int write_result(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    struct nml_text *result = invocation->format == FORMAT_CSV ? &session->csv : session->page.out;

    if (invocation->format == FORMAT_JSON) {
        nml_text_release(result);
        result->failed = nml_snapshot_write_json(session->snapshot, result) < 0;
    }
    if (invocation->format == FORMAT_PROMETHEUS) {
        nml_text_release(result);
        nml_view_prometheus(result, session->snapshot);
    }
    if (result->failed) {
        return -ENOMEM;
    }
    return output_write(invocation->output_path, result_stream(invocation), result, session->error);
}

static int run_stages(struct session *session)
{
    int rc = output_check(session->invocation->output_path, session->error);

    if (rc == 0) {
        rc = load(session);
    }
    if (rc == 0) {
        nml_view_csv_header(&session->csv);
        rc = session->invocation->command->run(session);
    }
    NML_FOR_EACH (warning, session->snapshot->warnings) {
        terminal_say("warning: %s", *warning);
    }
    if (rc == 0) {
        rc = write_result(session);
    }
    if (rc == 0 && session->fell_short) {
        return EXIT_FAILED;
    }
    if (rc == 0 && session->interrupted) {
        terminal_say("interrupted; the result has what was finished");
        return EXIT_INTERRUPTED;
    }
    if (rc == 0 && session->fail_on_matched) {
        return EXIT_FOUND;
    }
    return rc == 0 ? session->program_status : rc;
}

int session_run(const struct invocation *invocation, struct nml_error *error)
{
    struct nml_text text = {0};
    struct session session = {
        .invocation = invocation,
        .snapshot = nml_snapshot_new(),
        .page = {&text,
                 terminal_style(invocation->output_path ? NML_UNKNOWN : result_stream(invocation))},
        .error = error,
    };
    int rc;

    session.page.style.verbose = invocation->given & OPTION(VERBOSE);
    rc = session.snapshot ? run_stages(&session) : -ENOMEM;
    nml_snapshot_free(session.snapshot);
    nml_text_release(&session.csv);
    nml_text_release(&text);
    return rc;
}
