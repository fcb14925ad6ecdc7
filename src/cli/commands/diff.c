#include "fleet/diff.h"

#include "cli/findings.h"

struct options {
    struct finding_options findings;
};

static const struct options defaults;

static int check(const struct invocation *invocation, struct nml_error *error)
{
    return invocation->operands.count == 2
               ? 0
               : NML_FAIL(error, -EINVAL, "diff needs two inputs: before and after");
}

static int load(struct session *session, const char *path, struct nml_snapshot **snapshot,
                char **name)
{
    const struct options *own = session->invocation->options;
    const struct nml_load_options options = {.diagnose = true, .ignored = &own->findings.ignored};
    struct nml_text label = {0};
    int rc = session_load(session, &(struct words){.items = &path, .count = 1}, options,
                          session->page.style.verbose, snapshot);

    if (rc == 0 && nml_later_release_warning(*snapshot)) {
        rc = nml_snapshot_warn(session->snapshot, "%s", nml_later_release_warning(*snapshot));
    }
    if (rc < 0) {
        return rc;
    }
    nml_text_puts(&label, nml_input_name(path).text);
    if ((*snapshot)->host.name && (*snapshot)->host.taken_at) {
        nml_text_printf(&label, " (%s, %s)", (*snapshot)->host.name, (*snapshot)->host.taken_at);
    }
    rc = nml_string_set(name, nml_text_string(&label));
    return nml_text_release(&label) < 0 ? -ENOMEM : rc;
}

static int run(struct session *session)
{
    const char **paths = session->invocation->operands.items;
    struct nml_diff *diff = &session->snapshot->diff;
    struct nml_snapshot *before = NULL;
    struct nml_snapshot *after = NULL;
    int rc = load(session, paths[0], &before, &diff->before);

    rc = rc < 0 ? rc : load(session, paths[1], &after, &diff->after);
    rc = rc < 0 ? rc : nml_diff_snapshots(before, after, diff);
    if (rc == 0) {
        nml_view_diff(&session->page, diff);
    }
    nml_snapshot_free(before);
    nml_snapshot_free(after);
    return rc;
}

const struct command diff_command = {
    .name = "diff",
    .summary =
        TR_LATER("Show what changed between two inputs: hardware, settings, findings and figures."),
    .examples = "  numalens diff before.json after.json\n"
                "  numalens diff db07-mlc.txt db08-mlc.txt\n",
    COMMAND_OPTIONS(defaults),
    .groups = {FINDING_OPTIONS(options, findings, "ignore"), OUTPUT_OPTIONS},
    .operands = {.kind = OPERAND_PATHS, .usage = "BEFORE AFTER"},
    .discovery = DISCOVER_NOTHING,
    .contents = PLAIN_CONTENTS | NML_CONTENT_DIFF,
    .check = check,
    .run = run,
};
