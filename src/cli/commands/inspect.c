#include "cli/session.h"

#include "view/text/process.h"

/* A saved snapshot may have others too. */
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
    return kept ? 0 : NML_FAIL(session->error, -EINVAL, "the input has no process %d", pid);
}

static int run(struct session *session)
{
    struct nml_snapshot *snapshot = session->snapshot;
    const int pid = session->invocation->pid;
    int rc = session_survey(session, NML_SURVEY_FULL);

    if (rc == 0 && snapshot->processes.unknown) {
        return NML_FAIL(
            session->error, -EINVAL, "%s",
            session->invocation->inputs.count
                ? "the input has no processes; run numalens inspect --json on that machine"
                : "cannot list the processes; is /proc mounted?");
    }
    rc = rc < 0 || !pid ? rc : keep_only(session, pid);
    rc = rc < 0 ? rc : session_diagnose(session, NML_CATEGORY_PROCESSES);
    if (rc < 0) {
        return rc;
    }
    if (pid) {
        nml_view_process(&session->page, &snapshot->machine, snapshot->processes.items);
    } else {
        nml_view_heading(&session->page, &snapshot->machine);
        nml_view_processes(&session->page, snapshot);
    }
    nml_view_findings(&session->page, snapshot);
    return 0;
}

const struct command inspect_command = {
    .name = "inspect",
    .summary = TR_LATER(
        "Show where a process's threads, pages and devices are; or the busiest processes."),
    .examples = "  numalens inspect\n"
                "  numalens inspect 4242 --verbose\n",
    .options = COMMON_OPTIONS | OPTION(FAIL_ON) | OPTION(IGNORE),
    .operand = OPTIONAL_PID,
    .formats = HOST_FORMATS,
    .run = run,
};
