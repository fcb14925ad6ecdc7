#include "os/spawn/paused_child.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_OF_SIGNAL_0 128

static _Noreturn void wait_and_exec(int line, char *const *words)
{
    int code;

    if (recv(line, &code, 1, 0) == 1) {
        execvp(words[0], words);
        code = errno;
        send(line, &code, sizeof(code), MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

int nml_paused_child_start(struct nml_paused_child *child, char *const *words,
                           struct nml_error *error)
{
    int line[2] = {-1, -1};

    child->pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) < 0 ? -1 : fork();
    if (child->pid < 0) {
        nml_error_set(error, "cannot start a process (%s); check ulimit -u and -n",
                      strerror(errno));
    }
    if (child->pid <= 0) {
        close(line[0]);
    }
    if (child->pid == 0) {
        wait_and_exec(line[1], words);
    }
    close(line[1]);
    child->line = line[0];
    /* If our parent left SIGCHLD ignored, the exit status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    return child->pid < 0 ? -EIO : 0;
}

int nml_paused_child_release(struct nml_paused_child *child)
{
    int code = 0;

    send(child->line, "", 1, MSG_NOSIGNAL);
    while (recv(child->line, &code, sizeof(code), MSG_WAITALL) < 0 && errno == EINTR) {
    }
    return -code;
}

int nml_paused_child_finish(struct nml_paused_child *child)
{
    int status = 0;

    close(child->line);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR) {
    }
    return WIFSIGNALED(status) ? STATUS_OF_SIGNAL_0 + WTERMSIG(status) : WEXITSTATUS(status);
}
