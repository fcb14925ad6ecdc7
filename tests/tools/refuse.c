/*
 * refuse CALL[,CALL]... COMMAND...: runs COMMAND with those system calls failing, as Docker does.
 * The name "newer" stands for every call that Linux 3.10 lacks.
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

static const struct {
    const char *name;
    unsigned number;
    unsigned short test;
    unsigned error;
} calls[] = {
    {"mbind", SYS_mbind, BPF_JEQ, EPERM},
    {"set_mempolicy", SYS_set_mempolicy, BPF_JEQ, EPERM},
    {"get_mempolicy", SYS_get_mempolicy, BPF_JEQ, EPERM},
    {"move_pages", SYS_move_pages, BPF_JEQ, EPERM},
    {"migrate_pages", SYS_migrate_pages, BPF_JEQ, EPERM},
    {"perf_event_open", SYS_perf_event_open, BPF_JEQ, EPERM},
    {"process_vm_readv", SYS_process_vm_readv, BPF_JEQ, EPERM},
    /* Numbers are given out in order, and this one was the last until 3.14. */
    {"newer", SYS_finit_module, BPF_JGT, ENOSYS},
};

static int refuse(unsigned number, unsigned short test, unsigned error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | test | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof(steps) / sizeof(steps[0]), steps};

    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
    int rc = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);

    if (argc < 3) {
        fputs("usage: refuse mbind,move_pages COMMAND...\n", stderr);
        return OWN_FAILURE;
    }
    for (size_t i = 0; rc == 0 && i < sizeof(calls) / sizeof(calls[0]); i++) {
        rc = strstr(argv[1], calls[i].name) ? refuse(calls[i].number, calls[i].test, calls[i].error)
                                            : 0;
    }
    if (rc == 0) {
        execvp(argv[2], argv + 2);
    }
    perror("refuse");
    return OWN_FAILURE;
}
