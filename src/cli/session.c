#include "cli/session.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/overwrite.h"
#include "cli/terminal.h"

int session_load(struct session *session, const struct words *paths,
                 struct nml_load_options options, bool verbose, struct nml_snapshot **snapshot)
{
    struct nml_strings notes = {0};
    int rc;

    options.notes = verbose ? &notes : NULL;
    rc = nml_load_paths(paths->items, paths->count, &options, snapshot, session->error);
    NML_FOR_EACH (note, notes) {
        terminal_say("%s", *note);
    }
    nml_strings_release(&notes);
    return rc;
}

static enum nml_depth depth_for(const struct invocation *invocation)
{
    if (invocation->command->discovery == DISCOVER_ALL ||
        invocation->common.format->contents & NML_CONTENT_SNAPSHOT) {
        return NML_DEPTH_ALL;
    }
    NML_FOR_EACH (given, invocation->given) {
        if (given->spec->needs_devices) {
            return NML_DEPTH_DEVICES;
        }
    }
    return NML_DEPTH_CPUS;
}

static int load(struct session *session)
{
    const struct invocation *invocation = session->invocation;

    if (invocation->command->discovery == DISCOVER_NOTHING) {
        session->snapshot = nml_snapshot_new();
        return session->snapshot ? 0 : -ENOMEM;
    }
    return session->live ? nml_load_live(depth_for(invocation), &session->snapshot, session->error)
                         : session_load(session, &invocation->common.from,
                                        (struct nml_load_options){0}, true, &session->snapshot);
}

void session_show_measurement(struct session *session, const struct nml_measurement *measurement)
{
    const struct nml_measurement **shown = NML_LIST_ADD(&session->result.measurements);

    if (shown) {
        *shown = measurement;
    }
    session->page.out->failed |= !shown;
    nml_view_measurement(&session->page, &session->snapshot->machine, measurement);
}

void session_show_all(struct session *session)
{
    nml_view_heading(&session->page, &session->snapshot->machine);
    NML_FOR_EACH (measurement, session->snapshot->measurements) {
        session_show_measurement(session, measurement);
    }
}

/* A program that is only watched keeps standard output to itself. */
static int result_stream(const struct invocation *invocation)
{
    return invocation->command->passes_status && invocation->program ? STDERR_FILENO
                                                                     : STDOUT_FILENO;
}

static int write_result(struct session *session)
{
    const struct common_options *options = &session->invocation->common;
    struct nml_text out = {.failed = session->result.text.failed};
    int rc;

    session->result.snapshot = session->snapshot;
    options->format->write(&out, &session->result);
    rc = out.failed ? -ENOMEM
                    : output_write(options->output_path, result_stream(session->invocation), &out,
                                   session->error);
    nml_text_release(&out);
    return rc;
}

static int run_stages(struct session *session)
{
    int rc = refuse_overwriting_input(session->invocation, session->error);

    rc = rc < 0 ? rc : output_check(session->invocation->common.output_path, session->error);
    rc = rc < 0 ? rc : load(session);
    if (rc < 0) {
        return rc;
    }
    rc = session->invocation->command->run(session);
    NML_FOR_EACH (warning, session->snapshot->warnings) {
        terminal_say("warning: %s", *warning);
    }
    if (rc == 0) {
        rc = write_result(session);
    }
    if (rc == 0 && session->failed_partly) {
        return EXIT_FAILED;
    }
    if (rc == 0 && session->interrupted) {
        terminal_say("interrupted; the result contains only what was finished");
        return EXIT_INTERRUPTED;
    }
    if (rc == 0 && session->fail_on_matched) {
        return EXIT_FOUND;
    }
    return rc == 0 ? session->program_status : rc;
}

int session_run(const struct invocation *invocation, struct nml_error *error)
{
    const struct common_options *options = &invocation->common;
    struct session session = {
        .invocation = invocation,
        .live = options->from.count == 0,
        .result.contents = invocation->command->contents,
        .page = {&session.result.text,
                 terminal_style(options->output_path ? NML_UNKNOWN : result_stream(invocation))},
        .error = error,
    };
    int rc;

    session.page.style.verbose = options->verbose;
    rc = run_stages(&session);
    nml_snapshot_free(session.snapshot);
    nml_text_release(&session.result.text);
    free(session.result.measurements.items);
    return rc;
}
