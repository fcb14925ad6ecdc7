#include "fleet/fleet.h"

#include <stdlib.h>

#include "cli/commands/fleet_hosts.h"
#include "cli/findings.h"
#include "cli/terminal.h"

struct options {
    struct hosts_request collect;
    struct finding_options findings;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"hosts", "HOSTS",
     TR_LATER("collect from these hosts with ClusterShell, as in 'db[01-16]' or @rack3"),
     OPTION_HOST(options, collect.hosts)},
    {"save", "DIRECTORY", TR_LATER("save each host's snapshot there, as HOST.json"),
     OPTION_TEXT(options, collect.save_path)},
    {"measure", NULL, TR_LATER("also measure latency and bandwidth on each host"),
     OPTION_FLAG(options, collect.measure)},
    {"copy", NULL,
     TR_LATER(
         "copy this static binary to the hosts that have no numalens, and remove it afterwards"),
     OPTION_FLAG(options, collect.copy)},
    {"timeout", "TIME",
     TR_LATER("give up on a host after this long (default: 1m; with --measure, 3m)"),
     OPTION_TIME(options, collect.timeout_ns)},
    {0},
};

static const struct option_group group = {.options = options};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;
    const char *collecting = first_given_of(invocation, &group);

    if (collecting && !own->collect.hosts) {
        return NML_FAIL(error, -EINVAL, "--%s needs --hosts", collecting);
    }
    return !own->collect.hosts == !invocation->operands.count
               ? NML_FAIL(error, -EINVAL, "fleet needs either files and directories, or --hosts")
               : 0;
}

static int compare(struct session *session, const struct options *own)
{
    const struct words *paths = &session->invocation->operands;
    const struct nml_strings *ignored = &own->findings.ignored;
    struct nml_fleet *fleet = &session->snapshot->fleet;
    struct nml_profiles profiles = {0};
    int rc = own->collect.hosts
                 ? fleet_collect(session, &own->collect, ignored, &profiles)
                 : nml_fleet_read_files(paths->items, paths->count, ignored, &profiles, fleet);

    NML_FOR_EACH (profile, profiles) {
        rc =
            rc < 0 ? rc : session_note_ignored(session, &own->findings, &profile->ignored_findings);
        if (rc == 0 && profile->warning) {
            rc = nml_snapshot_warn(session->snapshot, "%s", profile->warning);
        }
    }
    rc = rc < 0 ? rc : nml_fleet_compare(profiles.items, profiles.count, fleet);
    for (size_t i = 0; i < profiles.count; i++) {
        nml_profile_release(&profiles.items[i]);
    }
    free(profiles.items);
    return rc;
}

static int run(struct session *session)
{
    const struct options *own = session->invocation->options;
    const struct common_options *common = &session->invocation->common;
    const bool is_text = common->format->contents & NML_CONTENT_TEXT;
    const enum nml_severity fail_on = own->findings.fail_on;
    const struct nml_fleet *fleet = &session->snapshot->fleet;
    const int rc = compare(session, own);

    if (rc < 0) {
        return rc;
    }
    /* Unless the result is about to say the same on the same screen. */
    if (fleet->hosts == 0 || !is_text || common->output_path) {
        NML_FOR_EACH (omission, fleet->left_out) {
            terminal_say("left out %s: %s", omission->name, omission->reason);
        }
    }
    if (fleet->hosts == 0 && !session->interrupted) {
        return own->collect.hosts
                   ? NML_FAIL(session->error, -EIO, "no host returned a snapshot")
                   : NML_FAIL(
                         session->error, -EINVAL,
                         "found no host in these files; on each host, run: numalens -o HOST.json");
    }
    session->fail_on_matched =
        fail_on &&
        (nml_fleet_count_outliers(fleet) > 0 ||
         (fleet->findings.count > 0 && fleet->findings.items[0].finding.severity >= fail_on));
    if (is_text) {
        nml_view_fleet(&session->page, fleet);
    }
    return 0;
}

const struct command fleet_command = {
    .name = "fleet",
    .summary =
        TR_LATER("Compare hosts with the same hardware, and show which ones differ and how."),
    .examples = "  numalens fleet snapshots/\n"
                "  numalens fleet --hosts 'db[01-16]' --measure --save snapshots -o fleet.html\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group},
               FINDING_OPTIONS(options, findings, NULL),
               OUTPUT_OPTIONS,
               PAGE_OPTIONS},
    .option_help =
        (const struct option_help[]){
            {"fail-on", TR_LATER("exit with 3 if a host is an outlier, or a finding is at least "
                                 "this severe: problem, advice or note")},
            {0},
        },
    .operands = {.kind = OPERAND_PATHS, .usage = "FILE-OR-DIRECTORY..."},
    .discovery = DISCOVER_NOTHING,
    .contents = PLAIN_CONTENTS | NML_CONTENT_FLEET,
    .check = check,
    .run = run,
};
