#include "cli/findings.h"

struct options {
    bool full;
    bool no_measure;
    struct finding_options findings;
    struct nml_request request;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"full", NULL, TR_LATER("run every latency and bandwidth measurement"),
     OPTION_FLAG(options, full)},
    {"no-measure", NULL, TR_LATER("measure nothing; check only the hardware and its settings"),
     OPTION_FLAG(options, no_measure), .skips_measuring = true},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"no-measure", "full", "nothing is measured"},
    {0},
};

static const struct option_group group = {.options = options, .conflicts = conflicts};

static int run(struct session *session)
{
    const struct options *own = session->invocation->options;
    struct nml_snapshot *snapshot = session->snapshot;
    nml_experiment *set = own->full ? nml_measure_full_set : nml_measure_quick_set;
    const int rc =
        session_examine(session, &own->findings, &own->request, own->no_measure ? NULL : set);

    if (rc < 0) {
        return rc;
    }
    session->page.style.brief = !own->full && !session->page.style.verbose;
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
                "  numalens -o db07.json            # then, anywhere: numalens --from db07.json\n"
                "  numalens --from ticket.txt       # lscpu, numactl -H, MLC, dmidecode, ...\n"
                "  numalens --no-measure --fail-on problem\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group},
               FINDING_OPTIONS(options, findings, NULL),
               MEASURING_OPTIONS(options, request, NULL),
               INPUT_OPTIONS,
               OUTPUT_OPTIONS,
               PAGE_OPTIONS},
    .option_help =
        (const struct option_help[]){
            {"verbose", TR_LATER("show every core, device, setting, figure and check")}, {0}},
    .discovery = DISCOVER_ALL,
    .contents = MEASURED_CONTENTS | NML_CONTENT_METRICS | NML_CONTENT_REPORT,
    .shows_each_machine = true,
    .run = run,
};
