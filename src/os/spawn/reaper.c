#include "os/spawn/reaper.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "os/cpu.h"
#include "os/tasks.h"

/* The time from SIGTERM to SIGKILL, and how long killed processes may take to exit. */
#define GRACE_SECONDS 1
#define EXIT_TIMEOUT_NS (10 * NML_SECOND)

static void write_outcome(int pipe, const struct nml_outcome *outcome)
{
    while (write(pipe, outcome, sizeof(*outcome)) < 0 && errno == EINTR) {
    }
}

/* It writes an outcome just before exec, and another if that fails. */
static _Noreturn void become_program(const struct nml_launch *launch, int output, int start_report)
{
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    struct nml_outcome outcome = {0};
    sigset_t none;

    setsid();
    dup2(nothing, STDIN_FILENO);
    dup2(launch->reads_output ? output : nothing, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (launch->prepare) {
        outcome.rc = launch->prepare(launch->context, &outcome.error);
    }
    if (outcome.rc >= 0) {
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        outcome.start_ns = nml_now_ns();
        write_outcome(start_report, &outcome);
        execvp(launch->words[0], launch->words);
        outcome.rc = nml_errno();
        nml_error_set(&outcome.error, "cannot run %s: %s",
                      nml_string_shell_word(launch->words[0]).text, strerror(-outcome.rc));
    }
    write_outcome(start_report, &outcome);
    _exit(EXIT_FAILURE);
}

static void await_program(int program, struct nml_outcome *outcome)
{
    const struct timespec grace = {GRACE_SECONDS, 0};
    bool told_to_end = false;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    for (int64_t give_up_ns = INT64_MAX; nml_now_ns() < give_up_ns;) {
        const int received = sigtimedwait(&signals, NULL, told_to_end ? &grace : NULL);

        outcome->end_ns = nml_now_ns();
        for (int pid, status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (pid == program) {
                outcome->wait_status = status;
                return;
            }
        }
        if (received == SIGTERM && !told_to_end) {
            told_to_end = true;
            give_up_ns = nml_now_ns() + GRACE_SECONDS * NML_SECOND;
            kill(-program, SIGTERM);
        }
    }
    kill(-program, SIGKILL);
}

/* Only its own children, whose ids cannot be reused yet. It then inherits their children. */
static int kill_children(const struct nml_root *root, struct nml_phrase *killed)
{
    struct nml_ids pids = {0};
    int count = 0;

    nml_list_tasks(root, NML_UNKNOWN, &pids);
    NML_FOR_EACH (pid, pids) {
        struct nml_task task;

        if (nml_read_task(root, *pid, 0, &task) == 0 && task.parent == getpid()) {
            kill(*pid, SIGKILL);
            count++;
            if (!task.inert && !killed->text[0]) {
                *killed = nml_phrase_of("%s", task.name);
                nml_string_make_printable(killed->text);
            }
        }
    }
    free(pids.items);
    return count;
}

static int end_the_rest(struct nml_phrase *killed)
{
    const int64_t give_up_ns = nml_now_ns() + EXIT_TIMEOUT_NS;
    struct nml_root root;
    int left = 1;
    int pid;

    if (nml_root_open_live(&root) < 0) {
        return left;
    }
    while ((pid = waitpid(-1, NULL, WNOHANG)) >= 0 && nml_now_ns() < give_up_ns) {
        if (pid == 0) {
            left = kill_children(&root, killed);
            nml_sleep_ns(NML_MS);
        }
    }
    nml_root_close(&root);
    return pid < 0 ? 0 : NML_MAX(left, 1);
}

void nml_reaper_run(const struct nml_launch *launch, int parent, int output, int report)
{
    struct nml_outcome outcome = {.rc = -EIO,
                                  .error = {"cannot start a process; check ulimit -u and -n"}};
    int start_report[2];
    int program = NML_UNKNOWN;

    /* A session of its own, so that it can still clean up if numalens's process group is killed. */
    setsid();
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == parent && pipe2(start_report, O_CLOEXEC) == 0) {
        program = fork();
    }
    if (program == 0) {
        become_program(launch, output, start_report[1]);
    }
    if (program > 0) {
        close(start_report[1]);
        while (read(start_report[0], &outcome, sizeof(outcome)) > 0) {
        }
        outcome.wait_status = SIGKILL;
        await_program(program, &outcome);
        outcome.survivors = end_the_rest(&outcome.killed);
    }
    write_outcome(report, &outcome);
    _exit(EXIT_SUCCESS);
}
