/* refuse CALL[,CALL]... COMMAND...: runs COMMAND with those system calls failing, as Docker does.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWN_FAILURE 125

static int refuse(unsigned number)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof(steps) / sizeof(steps[0]), steps};

    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: refuse mbind,move_pages COMMAND...\n", stderr);
        return OWN_FAILURE;
    }
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        (!strstr(argv[1], "mbind") || refuse(SYS_mbind) == 0) &&
        (!strstr(argv[1], "set_mempolicy") || refuse(SYS_set_mempolicy) == 0) &&
        (!strstr(argv[1], "perf_event_open") || refuse(SYS_perf_event_open) == 0) &&
        (!strstr(argv[1], "move_pages") || refuse(SYS_move_pages) == 0)) {
        execvp(argv[2], argv + 2);
    }
    perror("refuse");
    return OWN_FAILURE;
}
