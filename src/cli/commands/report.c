#include <unistd.h>

#include "cli/findings.h"

struct options {
    bool no_measure;
    struct finding_options findings;
    struct nml_request request;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"all", NULL, TR_LATER("measure every pair of CPUs, instead of a sample"),
     OPTION_FLAG(options, request.all_pairs), .measures = true},
    {"no-measure", NULL, TR_LATER("measure nothing; check only the hardware and its settings"),
     OPTION_FLAG(options, no_measure), .skips_measuring = true},
    {0},
};

static const struct option_group group = {.options = options};

static int run(struct session *session)
{
    const struct options *own = session->invocation->options;
    const struct common_options *common = &session->invocation->common;

    if (common->format->contents & NML_CONTENT_REPORT && !common->output_path &&
        isatty(STDOUT_FILENO)) {
        return NML_FAIL(session->error, -EINVAL,
                        "report writes HTML, which is not for the terminal; give -o host.html");
    }
    return session_examine(session, &own->findings, &own->request,
                           own->no_measure ? NULL : nml_measure_report_set);
}

const struct command report_command = {
    .name = "report",
    .summary =
        TR_LATER("Measure everything, and write one HTML page with the findings and charts."),
    .examples = "  numalens report -o host.html\n"
                "  numalens report --from ticket.txt -o ticket.html\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group},
               FINDING_OPTIONS(options, findings, NULL),
               MEASURING_OPTIONS(options, request, NULL),
               INPUT_OPTIONS,
               SOME_OUTPUT_OPTIONS("format json output lang"),
               PAGE_OPTIONS},
    .discovery = DISCOVER_ALL,
    .contents = NML_CONTENT_REPORT | NML_CONTENT_SNAPSHOT,
    .run = run,
};
