/*
 * The program around us may ignore SIGCHLD or reap the child, so its exit status can be lost. Its
 * other threads may fork and inherit the pipe, so end of file may never come. The child therefore
 * sends a header with the length first, and the parent also checks whether the child is gone.
 */
#include "os/spawn/isolated.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "os/cpu.h"

#define CHECK_INTERVAL_MS 50

struct child {
    /* 0 once it is gone, since its id may then pass to another process. */
    int pid;
    int pipe;
};

/* All signals are blocked, so no handler can run before this. A fault kills even while blocked. */
static void reset_signals(unsigned most_seconds)
{
    sigset_t timer;

    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &timer, NULL);
    alarm(most_seconds);
}

static bool write_all(int pipe, const void *data, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        const ssize_t count = write(pipe, (const char *)data + done, size_bytes - done);

        if (count < 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

static _Noreturn void run_child(nml_isolated_function *function, void *context, int pipe)
{
    struct nml_text output = {0};
    int64_t header;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* The pipe has the number of a standard stream if the program has closed that stream. */
    pipe = pipe > STDERR_FILENO ? pipe : fcntl(pipe, F_DUPFD, STDERR_FILENO + 1);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    function(context, &output);
    header = output.failed ? -ENOMEM : (int64_t)output.length;
    _exit(write_all(pipe, &header, sizeof(header)) && write_all(pipe, output.data, output.length)
              ? EXIT_SUCCESS
              : EXIT_FAILURE);
}

static int start(nml_isolated_function *function, void *context, unsigned most_seconds,
                 struct child *child)
{
    sigset_t all;
    sigset_t before;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0) {
        return -EAGAIN;
    }
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    *child = (struct child){fork(), ends[0]};
    if (child->pid == 0) {
        close(ends[0]);
        reset_signals(most_seconds);
        run_child(function, context, ends[1]);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (child->pid < 0) {
        close(ends[0]);
        return -EAGAIN;
    }
    return 0;
}

/* -ECHILD if the child ended before it sent that much. */
static int receive(struct child *child, void *data, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        const int ready =
            poll(&(struct pollfd){child->pipe, POLLIN, 0}, 1, child->pid ? CHECK_INTERVAL_MS : 0);

        if (ready > 0) {
            const ssize_t count = read(child->pipe, (char *)data + done, size_bytes - done);

            if (count <= 0) {
                return -ECHILD;
            }
            done += (size_t)count;
        } else if (child->pid) {
            /* Its last bytes may have arrived meanwhile, so the pipe gets another look. */
            child->pid = waitpid(child->pid, NULL, WNOHANG) == 0 ? child->pid : 0;
        } else if (ready == 0 || errno != EINTR) {
            return -ECHILD;
        }
    }
    return 0;
}

/* It reads on after running out of memory, or the child would wait to write the rest. */
static int receive_output(struct child *child, struct nml_text *output)
{
    char block[16384];
    int64_t left = 0;
    int rc = receive(child, &left, sizeof(left));

    while (rc == 0 && left > 0) {
        const size_t length = NML_MIN((size_t)left, sizeof(block));

        rc = receive(child, block, length);
        nml_text_add(output, block, rc == 0 ? length : 0);
        left -= (int64_t)length;
    }
    return rc == 0 && (left < 0 || output->failed) ? -ENOMEM : rc;
}

int nml_run_isolated(nml_isolated_function *function, void *context, unsigned most_seconds,
                     struct nml_text *output)
{
    const int64_t deadline_ns = nml_now_ns() + most_seconds * NML_SECOND;
    struct child child;
    int rc = start(function, context, most_seconds, &child);

    if (rc < 0) {
        return rc;
    }
    rc = receive_output(&child, output);
    close(child.pipe);
    while (child.pid && waitpid(child.pid, NULL, 0) < 0 && errno == EINTR) {
    }
    return rc == -ECHILD && nml_now_ns() >= deadline_ns ? -ETIME : rc;
}
