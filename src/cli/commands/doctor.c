#include "cli/session.h"

static int run(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    struct nml_snapshot *snapshot = session->snapshot;
    const bool full = invocation->given & OPTION(FULL);
    const int rc = session_examine(session, full ? nml_measure_full_set : nml_measure_quick_set);

    if (rc < 0) {
        return rc;
    }
    session->page.style.brief = !full && !session->page.style.verbose;
    nml_view_heading(&session->page, &snapshot->machine);
    nml_view_machine(&session->page, &snapshot->machine);
    if (session->page.style.verbose) {
        nml_view_settings(&session->page, &snapshot->settings);
    }
    NML_FOR_EACH (measurement, snapshot->measurements) {
        session_show_measurement(session, measurement);
    }
    nml_view_findings(&session->page, snapshot);
    nml_view_unread(&session->page, &snapshot->settings);
    return 0;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = TR_LATER("Map the machine, measure latency and bandwidth, and give a verdict."),
    .examples = "  numalens\n"
                "  numalens --json -o db07.json     # then, anywhere: numalens --from db07.json\n"
                "  numalens --from ticket.txt       # lscpu, numactl -H, MLC, dmidecode, ...\n"
                "  numalens --no-measure --fail-on problem\n",
    .options = COMMON_OPTIONS | RUNNER_OPTIONS | OPTION(FULL) | OPTION(NO_MEASURE) |
               OPTION(FAIL_ON) | OPTION(IGNORE),
    .formats = MEASURED_FORMATS,
    .run = run,
};
