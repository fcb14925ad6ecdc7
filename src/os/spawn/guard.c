#include "os/spawn/guard.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its own session and name keep it out of a kill of our process group, or of every numalens. */
static void await_end(int pipe)
{
    char nothing;

    setsid();
    prctl(PR_SET_NAME, "undo-guard");
    while (read(pipe, &nothing, 1) < 0 && errno == EINTR) {
    }
}

int nml_guard_start(struct nml_guard *guard, void (*clean_up)(const void *context),
                    const void *context, struct nml_error *error)
{
    int ends[2];
    sigset_t all;
    sigset_t before;
    int rc = pipe2(ends, O_CLOEXEC) < 0 ? nml_errno() : 0;

    if (rc == 0) {
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, &before);
        *guard = (struct nml_guard){fork(), ends[1]};
        if (guard->pid == 0) {
            close(ends[1]);
            await_end(ends[0]);
            clean_up(context);
            _exit(EXIT_SUCCESS);
        }
        rc = guard->pid < 0 ? nml_errno() : 0;
        sigprocmask(SIG_SETMASK, &before, NULL);
        close(ends[0]);
    }
    return rc < 0 ? NML_FAIL(error, -EIO, "cannot start a process (%s); check ulimit -u and -n",
                             strerror(-rc))
                  : 0;
}

void nml_guard_stop(struct nml_guard *guard)
{
    if (guard->pid != 0) {
        close(guard->pipe);
    }
    while (guard->pid > 0 && waitpid(guard->pid, NULL, 0) < 0 && errno == EINTR) {
    }
    *guard = (struct nml_guard){0};
}
