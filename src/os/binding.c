#include "os/binding.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "os/cpu.h"

/* The kernel reads one bit fewer than it is told. */
#define MASK_BITS (NML_MAX_NODES + 1UL)

int nml_affinity_of(int thread, struct nml_idset *cpus)
{
    struct nml_idset found = {0};

    if (sched_getaffinity(thread, sizeof(found.words), (cpu_set_t *)found.words) < 0) {
        return nml_errno();
    }
    *cpus = found;
    return 0;
}

int nml_affinity_set(int thread, const struct nml_idset *cpus)
{
    return sched_setaffinity(thread, sizeof(cpus->words), (const cpu_set_t *)cpus->words) < 0
               ? nml_errno()
               : 0;
}

int nml_mempolicy_set(int mode, const struct nml_idset *nodes)
{
    return syscall(SYS_set_mempolicy, (long)mode, nodes->words, MASK_BITS) < 0 ? nml_errno() : 0;
}

int nml_mempolicy_get(int *mode, struct nml_idset *nodes)
{
    *nodes = (struct nml_idset){0};
    return syscall(SYS_get_mempolicy, mode, nodes->words, MASK_BITS, NULL, 0UL) < 0 ? nml_errno()
                                                                                    : 0;
}

int nml_mempolicy_bind_range(void *start, size_t bytes, int mode, const struct nml_idset *nodes)
{
    return syscall(SYS_mbind, start, bytes, (long)mode, nodes->words, MASK_BITS, 0UL) < 0
               ? nml_errno()
               : 0;
}

int nml_pages_migrate(int pid, const struct nml_idset *from, const struct nml_idset *to)
{
    return syscall(SYS_migrate_pages, (long)pid, MASK_BITS, from->words, to->words) < 0
               ? nml_errno()
               : 0;
}

int nml_launch_lock(int64_t most_ns)
{
    /* Any inode takes a lock, and this one needs no file to be made, shared or cleaned up. */
    const int descriptor = open("/sys/devices/system/cpu", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int64_t end_ns = nml_now_ns() + most_ns;
    int rc = descriptor < 0 ? nml_errno() : 0;

    while (rc == 0 && flock(descriptor, LOCK_EX | LOCK_NB) < 0) {
        rc = errno == EWOULDBLOCK ? 0 : nml_errno();
        rc = rc == 0 && nml_now_ns() > end_ns ? -ETIMEDOUT : rc;
        nml_sleep_ns(NML_MS);
    }
    if (rc < 0 && descriptor >= 0) {
        close(descriptor);
    }
    return rc < 0 ? rc : descriptor;
}
