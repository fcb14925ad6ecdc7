#include "cli/findings.h"
#include "cli/terminal.h"
#include "view/text/process.h"

struct options {
    struct finding_options findings;
};

static const struct options defaults;

/* A saved snapshot may have other processes too. */
static int keep_only(struct session *session, int pid)
{
    struct nml_snapshot *snapshot = session->snapshot;
    size_t kept = 0;

    NML_FOR_EACH (process, snapshot->processes) {
        if (process->pid == pid && kept == 0) {
            snapshot->processes.items[kept++] = *process;
        } else {
            nml_record_release(&nml_process_schema, process);
        }
    }
    snapshot->processes.count = kept;
    snapshot->hidden_processes = NML_NONE_HIDDEN;
    return kept ? 0 : NML_FAIL(session->error, -EINVAL, "the input has no process %d", pid);
}

static int run(struct session *session)
{
    struct nml_snapshot *snapshot = session->snapshot;
    const struct options *own = session->invocation->options;
    const int pid = session->invocation->pid;
    int rc = session_survey(session, NML_SURVEY_FULL);

    if (rc == 0 && snapshot->processes.unknown) {
        /* The verdict still says what would help. */
        terminal_say("%s", session->live ? "cannot list the processes; is /proc mounted?"
                                         : "the input has no processes; on that machine, run: "
                                           "numalens inspect --json");
        session->program_status = EXIT_BAD_INPUT;
    }
    rc = rc < 0 || !pid || snapshot->processes.unknown ? rc : keep_only(session, pid);
    rc = rc < 0 ? rc : session_diagnose(session, &own->findings, NML_CATEGORY_PROCESSES);
    if (rc < 0) {
        return rc;
    }
    if (pid && snapshot->processes.count > 0) {
        nml_view_process(&session->page, &snapshot->machine, snapshot->processes.items);
    } else {
        nml_view_heading(&session->page, &snapshot->machine);
        if (snapshot->processes.count > 0) {
            nml_view_processes(&session->page, snapshot);
        }
    }
    nml_view_findings(&session->page, snapshot);
    return 0;
}

const struct command inspect_command = {
    .name = "inspect",
    .summary = TR_LATER(
        "Show where a process's threads, pages and devices are, or list the busiest processes."),
    .examples = "  numalens inspect\n"
                "  numalens inspect 4242 --verbose\n",
    COMMAND_OPTIONS(defaults),
    .groups = {FINDING_OPTIONS(options, findings, NULL), INPUT_OPTIONS, OUTPUT_OPTIONS},
    .operands = {.kind = OPERAND_PID, .usage = "[PID]"},
    .discovery = DISCOVER_ALL,
    .contents = PLAIN_CONTENTS | NML_CONTENT_METRICS,
    .run = run,
};
