#include <fnmatch.h>

#include "cli/findings.h"
#include "cli/terminal.h"
#include "discover/processes/owner.h"
#include "view/text/process.h"

struct options {
    struct finding_options findings;
};

static const struct options defaults;

static bool is_selected(const struct nml_selector *target, const struct nml_process *record)
{
    struct nml_text membership = {0};
    struct nml_phrase found;
    bool selected;

    if (target->kind <= NML_SELECT_TREE) {
        return record->pid == target->pid;
    }
    if (target->kind == NML_SELECT_NAME) {
        return fnmatch(target->name, record->name, 0) == 0;
    }
    nml_text_printf(&membership, "0::%s", record->cgroup.path ? record->cgroup.path : "");
    selected = nml_cgroup_matches(nml_text_string(&membership), target, &found);
    nml_text_release(&membership);
    return selected;
}

/* A saved snapshot may have other processes too. Its other services become mere neighbours. */
static int keep_only(struct session *session, const struct nml_selector *target)
{
    struct nml_snapshot *snapshot = session->snapshot;
    struct nml_text words = {0};
    int service_pid = NML_UNKNOWN;
    size_t kept = 0;

    NML_FOR_EACH (service, snapshot->services) {
        if (target->kind != NML_SELECT_PID && service_pid < 0 && service->neighbour != NML_YES &&
            is_selected(target, service)) {
            service_pid = service->pid;
        }
    }
    NML_FOR_EACH (process, snapshot->processes) {
        if (service_pid > 0 && target->kind != NML_SELECT_PID
                ? process->service_pid == service_pid
                : kept == 0 && is_selected(target, process)) {
            service_pid = process->service_pid;
            snapshot->processes.items[kept++] = *process;
        } else {
            nml_record_release(&nml_process_schema, process);
        }
    }
    NML_FOR_EACH (service, snapshot->services) {
        service->neighbour = service->pid == service_pid ? NML_MAYBE : NML_YES;
    }
    snapshot->processes.count = kept;
    snapshot->hidden_processes = NML_NONE_HIDDEN;
    if (kept > 0 || service_pid > 0) {
        return 0;
    }
    nml_selector_write(target, false, &words);
    nml_error_set(session->error, "the input has no process %s%s", target->name ? "for " : "",
                  nml_text_string(&words));
    return nml_text_release(&words) < 0 ? -ENOMEM : -EINVAL;
}

static void show(struct session *session, const struct nml_selector *target)
{
    const struct nml_snapshot *snapshot = session->snapshot;
    const struct nml_process *service = NULL;

    NML_FOR_EACH (known, snapshot->services) {
        service = known->neighbour == NML_YES ? service : known;
    }
    if (!target->kind || snapshot->processes.unknown) {
        nml_view_heading(&session->page, &snapshot->machine);
        nml_view_processes(&session->page, snapshot);
    } else if (service && target->kind != NML_SELECT_PID) {
        nml_view_process(&session->page, &snapshot->machine, service);
    } else {
        nml_view_process(&session->page, &snapshot->machine, snapshot->processes.items);
        if (service) {
            nml_view_service_pointer(&session->page, service);
        }
    }
    nml_view_findings(&session->page, snapshot);
}

static int run(struct session *session)
{
    struct nml_snapshot *snapshot = session->snapshot;
    const struct options *own = session->invocation->options;
    const struct nml_selector *target = &session->invocation->target;
    int rc = session_survey(session, NML_SURVEY_FULL);

    if (rc == 0 && snapshot->processes.unknown) {
        /* The verdict still says what would help. */
        terminal_say("%s", session->live ? "cannot list the processes; is /proc mounted?"
                                         : "the input has no processes; on that machine, run: "
                                           "numalens inspect --json");
        session->program_status = EXIT_BAD_INPUT;
    }
    rc = rc < 0 || !target->kind || session->live || snapshot->processes.unknown
             ? rc
             : keep_only(session, target);
    rc = rc < 0 ? rc : session_diagnose(session, &own->findings, NML_CATEGORY_PROCESSES);
    if (rc == 0) {
        show(session, target);
    }
    return rc;
}

const struct command inspect_command = {
    .name = "inspect",
    .summary = TR_LATER(
        "Show where a process or a service has its threads and pages, or list the services."),
    .examples = "  numalens inspect\n"
                "  numalens inspect 4242 --verbose\n"
                "  numalens inspect --unit postgresql@15-main\n",
    COMMAND_OPTIONS(defaults),
    .groups = {TARGET_OPTIONS, FINDING_OPTIONS(options, findings, NULL), INPUT_OPTIONS,
               OUTPUT_OPTIONS},
    .operands = {.kind = OPERAND_PID, .usage = "[PID]"},
    .discovery = DISCOVER_ALL,
    .contents = PLAIN_CONTENTS | NML_CONTENT_METRICS,
    .run = run,
};
