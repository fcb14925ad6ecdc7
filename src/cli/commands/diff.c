#include "fleet/diff.h"

#include "cli/findings.h"

struct options {
    struct finding_options findings;
};

static const struct options defaults;

static int check(const struct invocation *invocation, struct nml_error *error)
{
    return invocation->operands.count == 1 || invocation->operands.count == 2
               ? 0
               : NML_FAIL(error, -EINVAL, "diff needs two inputs: before and after");
}

/* Of two inputs, each must have one machine; a single one must have two. */
static int load(struct session *session, const char *path, struct nml_excerpts *machines)
{
    const struct options *own = session->invocation->options;
    const struct nml_load_options options = {.diagnose = true, .ignored = &own->findings.ignored};
    const size_t wanted = session->invocation->operands.count == 1 ? 2 : 1;
    int rc = session_load(session, &(struct words){.items = &path, .count = 1}, options,
                          session->page.style.verbose, machines);

    NML_FOR_EACH (machine, *machines) {
        rc = rc < 0 ? rc
                    : session_note_ignored(session, &own->findings,
                                           &machine->snapshot->ignored_findings);
    }
    if (rc < 0 || machines->count == wanted) {
        return rc;
    }
    if (machines->count == 1) {
        return NML_FAIL(session->error, -EINVAL,
                        "diff needs two inputs, before and after, or a paste that has both");
    }
    rc = nml_excerpts_refuse(machines, NML_SAVE_ONE_MACHINE, session->error);
    return NML_FAIL(session->error, rc, "cannot compare %s: %s", nml_input_name(path).text,
                    session->error->message);
}

static int describe(struct session *session, const char *path, const struct nml_excerpt *machine,
                    char **name)
{
    const struct nml_host *host = &machine->snapshot->host;
    const char *warning = nml_later_release_warning(machine->snapshot);
    struct nml_text label = {0};
    int rc = warning ? nml_snapshot_warn(session->snapshot, "%s", warning) : 0;

    nml_text_puts(&label, nml_input_name(path).text);
    if (session->invocation->operands.count == 1) {
        nml_text_printf(&label, " (%s)", nml_excerpt_label(machine).text);
    } else if (host->name && host->taken_at) {
        nml_text_printf(&label, " (%s, %s)", host->name, host->taken_at);
    }
    rc = rc < 0 ? rc : nml_string_set(name, nml_text_string(&label));
    return nml_text_release(&label) < 0 ? -ENOMEM : rc;
}

static int run(struct session *session)
{
    const struct words *paths = &session->invocation->operands;
    const char *last_path = paths->items[paths->count - 1];
    struct nml_diff *diff = &session->snapshot->diff;
    struct nml_excerpts first = {0};
    struct nml_excerpts second = {0};
    int rc = load(session, paths->items[0], &first);

    rc = rc < 0 || paths->count == 1 ? rc : load(session, last_path, &second);
    if (rc == 0) {
        const struct nml_excerpt *before = first.items;
        const struct nml_excerpt *after = paths->count == 1 ? &first.items[1] : second.items;

        rc = describe(session, paths->items[0], before, &diff->before);
        rc = rc < 0 ? rc : describe(session, last_path, after, &diff->after);
        rc = rc < 0 ? rc : nml_diff_snapshots(before->snapshot, after->snapshot, diff);
    }
    if (rc == 0) {
        nml_view_diff(&session->page, diff);
    }
    nml_excerpts_release(&first);
    nml_excerpts_release(&second);
    return rc;
}

const struct command diff_command = {
    .name = "diff",
    .summary =
        TR_LATER("Show what changed between two inputs: hardware, settings, findings and figures."),
    .examples = "  numalens diff before.json after.json\n"
                "  numalens diff db07-mlc.txt db08-mlc.txt -o db07-and-db08.html\n"
                "  numalens diff ticket.txt         # a paste that has both\n",
    COMMAND_OPTIONS(defaults),
    .groups = {FINDING_OPTIONS(options, findings, "ignore"), OUTPUT_OPTIONS, PAGE_OPTIONS},
    .operands = {.kind = OPERAND_PATHS, .usage = "BEFORE AFTER"},
    .discovery = DISCOVER_NOTHING,
    .contents = PLAIN_CONTENTS | NML_CONTENT_DIFF,
    .check = check,
    .run = run,
};
