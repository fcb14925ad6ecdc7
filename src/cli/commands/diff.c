#include "fleet/diff.h"

#include "cli/input.h"
#include "cli/session.h"

static int load(struct session *session, const char *path, struct nml_snapshot **snapshot,
                char **name)
{
    int rc = input_read(path, session->page.style.verbose, snapshot, session->error);
    const struct nml_host *host = rc == 0 ? &(*snapshot)->host : NULL;

    if (!host) {
        return rc;
    }
    rc = nml_string_set(
        name,
        host->name && host->taken_at
            ? nml_phrase_of("%s (%s, %s)", input_name(path).text, host->name, host->taken_at).text
            : input_name(path).text);
    return rc < 0 ? rc : input_judge(session->invocation, *snapshot);
}

static int run(struct session *session)
{
    const char **paths = session->invocation->inputs.items;
    struct nml_diff *diff = &session->snapshot->diff;
    struct nml_snapshot *before = NULL;
    struct nml_snapshot *after = NULL;
    int rc = load(session, paths[0], &before, &diff->before);

    rc = rc < 0 ? rc : load(session, paths[1], &after, &diff->after);
    rc = rc < 0 ? rc : nml_diff_snapshots(before, after, diff);
    if (rc == 0) {
        nml_view_diff(&session->page, diff);
        nml_text_release(&session->csv);
        nml_view_diff_csv(&session->csv, diff);
    }
    nml_snapshot_free(before);
    nml_snapshot_free(after);
    return rc;
}

const struct command diff_command = {
    .name = "diff",
    .summary = TR_LATER(
        "Show what changed in hardware, settings, findings and figures between two inputs."),
    .examples = "  numalens diff before.json after.json\n"
                "  numalens diff db07-mlc.txt db08-mlc.txt\n",
    .options = (COMMON_OPTIONS & ~OPTION(FROM)) | OPTION(IGNORE),
    .operand = TWO_INPUTS,
    .formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
    .run = run,
};
