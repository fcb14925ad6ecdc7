#include <signal.h>

#include "analyze/trust.h"
#include "cli/placing.h"
#include "cli/terminal.h"
#include "os/spawn/paused_child.h"
#include "place/bind.h"
#include "workload/fills.h"

struct options {
    int64_t budget_ns;
    struct nml_place_request request;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"budget", "TIME",
     TR_LATER("with a running target: count for this long (default: until it ends, or Ctrl-C)"),
     OPTION_TIME(options, budget_ns)},
    {0},
};

static const struct option_group group = {.options = options};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;
    const char *placing = first_given_of(invocation, &placing_options);
    const char *target = first_given_of(invocation, &target_options);

    if (target && placing) {
        return NML_FAIL(error, -EINVAL,
                        "--%s cannot be used with --%s: to move a running process, use pin",
                        placing, target);
    }
    if (target && invocation->program) {
        return NML_FAIL(error, -EINVAL, "--%s cannot be used with a program: choose one", target);
    }
    if (!target && !invocation->program) {
        return NML_FAIL(error, -EINVAL,
                        "stat needs a program, after --, or --pid or another target");
    }
    if (invocation->program && own->budget_ns) {
        return NML_FAIL(
            error, -EINVAL,
            "--budget needs --pid or another target, since a program is watched until it ends");
    }
    return placing_check(invocation, &own->request, error);
}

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

/* The terminal's signals reach the program directly. We ignore them, to report after it ends. */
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
    const struct options *own = invocation->options;
    struct nml_snapshot *snapshot = session->snapshot;
    struct launch launch = {0};
    struct nml_error ignored;
    int rc = first_given_of(invocation, &placing_options)
                 ? placing_bind_self(session, &own->request)
                 : 0;

    rc = rc < 0 ? rc : nml_paused_child_start(&launch.child, invocation->program, session->error);
    if (rc < 0) {
        return rc;
    }
    /* Our own sampling need not take time from the program's CPUs. */
    nml_bind_cpus(0, &snapshot->machine.allowed.cpus, &ignored);
    leave_signals_to(launch.child.pid);
    request->target = (struct nml_selector){NML_SELECT_TREE, launch.child.pid, NULL};
    request->words = invocation->program;
    request->release = release;
    request->context = &launch;
    rc = nml_watch_fills(snapshot, request, session->error);
    session->program_status = nml_paused_child_finish(&launch.child);
    program_pid = 0;
    return launch.exec_errno ? placing_exec_failed(session, launch.exec_errno) : rc;
}

static int watch_process(struct session *session, struct nml_fills_request *request)
{
    const struct options *own = session->invocation->options;
    const struct nml_observer observer = terminal_begin_measuring();
    int rc;

    request->limits = (struct nml_limits){
        observer.stop, own->budget_ns > 0 ? nml_now_ns() + own->budget_ns : INT64_MAX};
    nml_observe(&observer, "counting; Ctrl-C ends it", 0, 1);
    rc = nml_watch_fills(session->snapshot, request, session->error);
    terminal_end_measuring();
    return rc;
}

static int run(struct session *session)
{
    const struct invocation *invocation = session->invocation;
    struct nml_fills_request request = {.target = invocation->target,
                                        .events = nml_fill_events_of(&session->snapshot->machine),
                                        .limits.deadline_ns = INT64_MAX};
    const int rc =
        invocation->program ? watch_program(session, &request) : watch_process(session, &request);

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
                "  numalens stat --pid 4242 --budget 10s\n"
                "  numalens stat --unit redis --budget 10s\n",
    COMMAND_OPTIONS(defaults),
    .groups = {TARGET_OPTIONS_WITH_PID,
               {.group = &group},
               PLACING_OPTIONS(options, request, NULL),
               OUTPUT_OPTIONS},
    .option_help =
        (const struct option_help[]){
            {"pid", TR_LATER("watch a running process and its descendants")},
            {"tree", TR_LATER("with --pid; it changes nothing, since descendants always count")},
            {"threads",
             TR_LATER("place the program on N cores, as run does (default: do not pin it)")},
            {"output", TR_LATER("write the result to FILE, in the format that its suffix names "
                                "(default: standard error; with a target, standard output)")},
            {"verbose", TR_LATER("also show perf's code for each event")},
            {0},
        },
    .operands = {.kind = OPERAND_PROGRAM, .usage = PROGRAM_USAGE},
    .discovery = DISCOVER_ALL,
    .contents = MEASURED_CONTENTS,
    .passes_status = true,
    .check = check,
    .run = run,
};
