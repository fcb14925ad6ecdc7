#include "cli/commands/fleet.h"

#include <stdlib.h>

#include "cli/terminal.h"
#include "fleet/fleet.h"

static void show(struct session *session, const struct nml_fleet *fleet)
{
    const enum format format = session->invocation->format;

    if (format == FORMAT_TEXT) {
        nml_view_fleet(&session->page, fleet);
    } else if (format == FORMAT_HTML) {
        nml_view_fleet_page(session->page.out, fleet);
    } else if (format == FORMAT_CSV) {
        nml_text_release(&session->csv);
        nml_view_fleet_csv(&session->csv, fleet);
    }
}

static int run(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    struct nml_fleet *fleet = &session->snapshot->fleet;
    struct profiles profiles = {0};
    int rc = (invocation->hosts ? fleet_collect : fleet_read_files)(session, &profiles);

    rc = rc < 0 ? rc : nml_fleet_compare(profiles.items, profiles.count, fleet);
    for (size_t i = 0; i < profiles.count; i++) {
        nml_profile_release(&profiles.items[i]);
    }
    free(profiles.items);
    if (rc < 0) {
        return rc;
    }
    /* Unless the result is about to say the same on the same screen. */
    if (fleet->hosts == 0 || invocation->format != FORMAT_TEXT || invocation->output_path) {
        NML_FOR_EACH (omission, fleet->left_out) {
            terminal_say("left out %s: %s", omission->name, omission->reason);
        }
    }
    if (fleet->hosts == 0 && !session->interrupted) {
        return invocation->hosts
                   ? NML_FAIL(session->error, -EIO, "no host gave a snapshot")
                   : NML_FAIL(session->error, -EINVAL,
                              "found no host; save each one's with numalens --json -o HOST.json");
    }
    session->fail_on_matched =
        invocation->fail_on && (nml_fleet_count_outliers(fleet) > 0 ||
                                (fleet->findings.count > 0 &&
                                 fleet->findings.items[0].finding.severity >= invocation->fail_on));
    show(session, fleet);
    return 0;
}

static const char *const option_help[OPTION_COUNT] = {
    [OPTION_TIMEOUT] =
        TR_LATER("give up on a host after this long (default: 1m; with --measure, 3m)"),
    [OPTION_FAIL_ON] = TR_LATER(
        "exit with 3 on an outlier, or a finding this bad or worse: problem, advice or note"),
};

const struct command fleet_command = {
    .name = "fleet",
    .summary = TR_LATER(
        "Group hosts of like hardware, and find the odd ones and what is different about them."),
    .examples = "  numalens fleet snapshots/\n"
                "  numalens fleet --hosts 'db[01-16]' --measure --save snapshots -o fleet.html\n",
    .options = (COMMON_OPTIONS & ~OPTION(FROM)) | OPTION(HOSTS) | OPTION(SAVE) | OPTION(MEASURE) |
               OPTION(COPY) | OPTION(TIMEOUT) | OPTION(FAIL_ON) | OPTION(IGNORE),
    .operand = INPUTS,
    .option_help = option_help,
    .formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV) | FORMAT(HTML),
    .run = run,
};
