#include "os/spawn/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "os/cpu.h"

/* A signal may come just before poll() begins. */
#define LONGEST_POLL_MS 200
/* A process that could not be killed might never stop writing. */
#define MOST_LAST_READS 64

static void close_both(const int *pipe)
{
    close(pipe[0]);
    close(pipe[1]);
}

int nml_child_start(struct nml_child *child, const struct nml_launch *launch,
                    struct nml_error *error)
{
    const int parent = getpid();
    int output[2] = {-1, -1};
    int report[2] = {-1, -1};
    sigset_t all;
    sigset_t before;
    int rc = pipe2(output, O_CLOEXEC) < 0 || pipe2(report, O_CLOEXEC) < 0 ? nml_errno() : 0;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    child->reaper = rc < 0 ? NML_UNKNOWN : fork();
    if (child->reaper == 0) {
        close(output[0]);
        close(report[0]);
        nml_reaper_run(launch, parent, output[1], report[1]);
    }
    rc = rc == 0 && child->reaper < 0 ? nml_errno() : rc;
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (rc < 0) {
        close_both(output);
        close_both(report);
        return NML_FAIL(error, -EIO, "cannot start a process (%s); check ulimit -u and -n",
                        strerror(-rc));
    }
    close(output[1]);
    close(report[1]);
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    child->output = output[0];
    child->report = report[0];
    child->length = 0;
    child->last_words.text[0] = '\0';
    return 0;
}

static void end_line(struct nml_child *child)
{
    child->line[child->length] = '\0';
    if (child->line[strspn(child->line, " \t-=*")]) {
        child->last_words = nml_phrase_of("%s", child->line + strspn(child->line, " \t"));
    }
    if (child->on_line && child->length > 0) {
        child->on_line(child->context, child->line);
    }
    child->length = 0;
}

/* Whether anything was read. */
static bool read_output(struct nml_child *child)
{
    char bytes[65536];
    const ssize_t count = read(child->output, bytes, sizeof(bytes));

    for (ssize_t i = 0; i < count; i++) {
        const bool ends = bytes[i] == '\n' || bytes[i] == '\r' || bytes[i] == '\0';

        if (!ends) {
            child->line[child->length++] = bytes[i];
        }
        if (ends || child->length + 1 == sizeof(child->line)) {
            end_line(child);
        }
    }
    return count > 0;
}

static void collect(struct nml_child *child)
{
    if (read(child->report, &child->outcome, sizeof(child->outcome)) != sizeof(child->outcome)) {
        child->outcome =
            (struct nml_outcome){.rc = -EIO, .error = {"the process that watched it was killed"}};
    }
    for (int i = 0; i < MOST_LAST_READS && read_output(child); i++) {
    }
    end_line(child);
    close(child->output);
    close(child->report);
    while (waitpid(child->reaper, NULL, 0) < 0 && errno == EINTR) {
    }
    child->reaper = 0;
}

int nml_child_wait(struct nml_child *child, int64_t deadline_ns, const atomic_bool *stop)
{
    while (child->reaper > 0) {
        struct pollfd pipes[] = {{child->report, POLLIN, 0}, {child->output, POLLIN, 0}};
        const int64_t left_ms = (deadline_ns - nml_now_ns()) / NML_MS;

        poll(pipes, NML_COUNT(pipes), (int)NML_MIN(NML_MAX(left_ms + 1, 0), LONGEST_POLL_MS));
        if (pipes[0].revents) {
            collect(child);
        } else if (stop && *stop) {
            return -EINTR;
        } else if (nml_now_ns() >= deadline_ns) {
            return -ETIME;
        } else if (pipes[1].revents) {
            read_output(child);
        }
    }
    return 0;
}

void nml_child_stop(struct nml_child *child)
{
    if (child->reaper > 0) {
        kill(child->reaper, SIGTERM);
        nml_child_wait(child, INT64_MAX, NULL);
    }
}

int nml_child_judge(const struct nml_child *child, struct nml_error *error)
{
    const struct nml_outcome *outcome = &child->outcome;
    const int status = outcome->wait_status;

    if (outcome->rc < 0) {
        return NML_FAIL(error, outcome->rc, "%s", outcome->error.message);
    }
    if (outcome->survivors > 0) {
        return NML_FAIL(error, -EPERM,
                        NML_PLURAL("it left %d process that cannot be killed",
                                   "it left %d processes that cannot be killed",
                                   outcome->survivors),
                        outcome->survivors);
    }
    return status == 0
               ? 0
               : NML_FAIL(error, -ECHILD, "%s%s%s",
                          WIFEXITED(status)
                              ? nml_phrase_of("it exited with %d", WEXITSTATUS(status)).text
                              : nml_phrase_of("it was ended by signal %d", WTERMSIG(status)).text,
                          child->last_words.text[0] ? " after saying: " : "",
                          child->last_words.text);
}
