#include "cli/placement.h"

#include <signal.h>

#include "analyze/trust.h"
#include "cli/terminal.h"
#include "os/spawn/paused_child.h"
#include "place/bind.h"
#include "workload/fills.h"

struct launch {
    struct nml_paused_child child;
    int exec_errno;
};

static volatile sig_atomic_t program_pid;

static void pass_on(int signal_number)
{
    const int code = errno;

    if (program_pid > 0) {
        kill(program_pid, signal_number);
    }
    errno = code;
}

/* The terminal's signals reach the program by themselves; we stay, to report. */
static void leave_signals_to(int pid)
{
    const struct sigaction passing = {.sa_handler = pass_on, .sa_flags = SA_RESTART};

    program_pid = pid;
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    sigaction(SIGTERM, &passing, NULL);
    sigaction(SIGHUP, &passing, NULL);
}

static int release(void *context)
{
    struct launch *launch = context;
    const int rc = nml_paused_child_release(&launch->child);

    launch->exec_errno = -rc;
    return rc;
}

static int watch_program(struct session *session, struct nml_fills_request *request)
{
    const struct invocation *invocation = session->invocation;
    const bool places = invocation->given & (PLACING_OPTIONS | OPTION(MEMORY));
    struct nml_snapshot *snapshot = session->snapshot;
    struct launch launch = {0};
    struct nml_error ignored;
    int rc = places ? placement_bind_self(session) : 0;

    rc = rc < 0 ? rc : nml_paused_child_start(&launch.child, invocation->program, session->error);
    if (rc < 0) {
        return rc;
    }
    /* Our own looks need not share the program's CPUs. */
    nml_bind_cpus(0, &snapshot->machine.allowed.cpus, &ignored);
    leave_signals_to(launch.child.pid);
    request->pid = launch.child.pid;
    request->words = invocation->program;
    request->release = release;
    request->context = &launch;
    rc = nml_watch_fills(snapshot, request, session->error);
    session->program_status = nml_paused_child_finish(&launch.child);
    program_pid = 0;
    return launch.exec_errno ? placement_refuse_program(session, launch.exec_errno) : rc;
}

static int watch_process(struct session *session, struct nml_fills_request *request)
{
    const int64_t budget_ns = session->invocation->request.budget_ns;
    const struct nml_observer observer = terminal_begin_measuring();
    int rc;

    request->limits =
        (struct nml_limits){observer.stop, budget_ns > 0 ? nml_now_ns() + budget_ns : INT64_MAX};
    nml_observe(&observer, "counting; Ctrl-C ends it", 0, 1);
    rc = nml_watch_fills(session->snapshot, request, session->error);
    terminal_end_measuring();
    return rc;
}

static int run(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    struct nml_fills_request request = {.pid = invocation->pid,
                                        .events = nml_fill_events_of(&session->snapshot->machine),
                                        .limits.deadline_ns = INT64_MAX};
    int rc;

    if (invocation->program && (invocation->given & OPTION(BUDGET))) {
        return NML_FAIL(session->error, -EINVAL,
                        "--budget goes with --pid; a program is watched until it ends");
    }
    rc = invocation->program ? watch_program(session, &request) : watch_process(session, &request);
    if (rc == 0) {
        session_show_measurement(session, nml_latest_measurement(session->snapshot, NML_FILLS));
    }
    return rc;
}

const struct command stat_command = {
    .name = "stat",
    .summary = TR_LATER("Count where a program's cache lines come from."),
    .examples = "  numalens stat -- ./pipeline\n"
                "  numalens stat --threads 3 -- ./pipeline\n"
                "  numalens stat --pid 4242 --budget 10s\n",
    .options = (COMMON_OPTIONS & ~OPTION(FROM)) | PLACING_OPTIONS | OPTION(MEMORY) | OPTION(PID) |
               OPTION(BUDGET),
    .operand = PROGRAM,
    .passes_status = true,
    .option_help =
        (const char *const[OPTION_COUNT]){
            [OPTION_THREADS] =
                TR_LATER("place it as run would, on this many cores (default: leave it unpinned)"),
            [OPTION_BUDGET] = TR_LATER("with --pid: count for this long"),
            [OPTION_OUTPUT] = TR_LATER(
                "write the result to FILE (default: standard error; with --pid, standard output)"),
            [OPTION_VERBOSE] = TR_LATER("add perf's code for each event"),
        },
    .formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
    .run = run,
};
