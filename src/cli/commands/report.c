#include <unistd.h>

#include "cli/session.h"

static int run(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    int rc;

    if (invocation->format == FORMAT_HTML && !invocation->output_path && isatty(STDOUT_FILENO)) {
        return NML_FAIL(session->error, -EINVAL,
                        "a page is not for the terminal; give -o host.html");
    }
    rc = session_examine(session, nml_measure_report_set);
    if (rc == 0) {
        nml_view_report(session->page.out, session->snapshot);
    }
    return rc;
}

const struct command report_command = {
    .name = "report",
    .summary = TR_LATER(
        "Run every experiment, and write one HTML page with the findings and the pictures."),
    .examples = "  numalens report -o host.html\n"
                "  numalens report --from ticket.txt -o ticket.html\n",
    .options = (COMMON_OPTIONS & ~OPTION(VERBOSE)) | RUNNER_OPTIONS | OPTION(ALL) |
               OPTION(NO_MEASURE) | OPTION(FAIL_ON) | OPTION(IGNORE),
    .formats = FORMAT(HTML) | FORMAT(JSON),
    .run = run,
};
