#include "cli/session.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/overwrite.h"
#include "cli/terminal.h"
#include "view/text/side_by_side.h"

int session_load(struct session *session, const struct words *paths,
                 struct nml_load_options options, bool verbose, struct nml_excerpts *machines)
{
    struct nml_strings notes = {0};
    int rc;

    options.notes = verbose ? &notes : NULL;
    rc = nml_load_machines(paths->items, paths->count, &options, machines, session->error);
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

/* Leaves the list empty unless there are several machines to show. */
static int load(struct session *session, struct nml_excerpts *machines)
{
    const struct invocation *invocation = session->invocation;
    const struct common_options *common = &invocation->common;
    int rc;

    if (invocation->command->discovery == DISCOVER_NOTHING) {
        session->snapshot = nml_snapshot_new();
        return session->snapshot ? 0 : -ENOMEM;
    }
    if (session->live) {
        return nml_load_live(depth_for(invocation), &session->snapshot, session->error);
    }
    rc = session_load(session, &common->from, (struct nml_load_options){.machine = common->machine},
                      true, machines);
    if (rc == 0 && machines->count == 1) {
        session->snapshot = nml_excerpts_take_only(machines);
    } else if (rc == 0 && !(invocation->command->shows_each_machine &&
                            common->format->contents & NML_CONTENT_TEXT)) {
        rc = nml_excerpts_refuse(machines, "pick one with --machine N", session->error);
        nml_error_set(session->error, "cannot use %s as one machine: %s",
                      common->from.count > 1 ? "the input"
                                             : nml_input_name(*common->from.items).text,
                      session->error->message);
    }
    return rc;
}

static int run_command(struct session *session, const char *whose)
{
    const int rc = session->invocation->command->run(session);

    NML_FOR_EACH (warning, session->snapshot->warnings) {
        terminal_say("warning: %s%s", whose, *warning);
    }
    return rc;
}

/* A machine that lacks what the command shows fails it only if all do. */
static int run_on_each(struct session *session, const struct nml_excerpts *machines)
{
    int refusals = 0;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < machines->count; i++) {
        nml_view_excerpt_title(&session->page, machines, i);
        session->snapshot = machines->items[i].snapshot;
        session->result.measurements.count = 0;
        rc = run_command(session, nml_phrase_of("machine %zu: ", i + 1).text);
        session->snapshot = NULL;
        if (rc == -EINVAL && (size_t)++refusals < machines->count) {
            nml_put_paragraph(&session->page, NML_FAINT, 0, session->error->message);
            rc = 0;
        }
    }
    if (rc == 0) {
        nml_view_side_by_side(&session->page, machines);
    }
    return rc;
}

void session_show_measurement(struct session *session, const struct nml_measurement *measurement)
{
    const struct nml_measurement **shown = NML_LIST_ADD(&session->result.measurements);

    if (shown) {
        *shown = measurement;
    }
    session->page.out->failed |= !shown;
    if (session->invocation->common.format->contents & NML_CONTENT_TEXT) {
        nml_view_measurement(&session->page, &session->snapshot->machine, measurement);
    }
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
    struct nml_excerpts machines = {0};
    int rc = refuse_overwriting_input(session->invocation, session->error);

    rc = rc < 0 ? rc : output_check(session->invocation->common.output_path, session->error);
    rc = rc < 0 ? rc : load(session, &machines);
    if (rc == 0) {
        rc = machines.count > 0 ? run_on_each(session, &machines) : run_command(session, "");
    }
    nml_excerpts_release(&machines);
    if (rc == 0) {
        NML_FOR_EACH (pattern, session->unmatched_ignores) {
            terminal_say("warning: --ignore %s matches no finding; --json shows each one's subject",
                         *pattern);
        }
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
        .result.title = options->title,
        .result.verbose = options->verbose,
        .page = {&session.result.text,
                 terminal_style(options->output_path ? NML_UNKNOWN : result_stream(invocation))},
        .error = error,
        .unmatched_ignores.unknown = true,
    };
    int rc;

    session.page.style.verbose = options->verbose;
    rc = run_stages(&session);
    if (rc < 0 && session.undo) {
        terminal_say("the process is not as it was; to undo the move, run: %s", session.undo);
    }
    free(session.undo);
    nml_snapshot_free(session.snapshot);
    nml_strings_release(&session.unmatched_ignores);
    nml_text_release(&session.result.text);
    free(session.result.measurements.items);
    return rc;
}
