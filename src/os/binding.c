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

bool nml_is_own_thread(int thread)
{
    /* Signal 0 only checks that the thread is in that process. */
    return thread == 0 || syscall(SYS_tgkill, (long)getpid(), (long)thread, 0L) == 0;
}

/* Any inode can be locked, and this one needs no file to be made, shared or cleaned up. */
static int open_for_locks(void)
{
    const int descriptor = open("/sys/devices/system/cpu", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return descriptor < 0 ? nml_errno() : descriptor;
}

static int lock(int descriptor, int64_t most_ns, int64_t pause_ns)
{
    const int64_t end_ns = nml_now_ns() + most_ns;
    int rc = NML_MIN(descriptor, 0);

    while (rc == 0 && flock(descriptor, LOCK_EX | LOCK_NB) < 0) {
        rc = errno == EWOULDBLOCK ? 0 : nml_errno();
        rc = rc == 0 && nml_now_ns() >= end_ns ? -ETIMEDOUT : rc;
        nml_sleep_ns(pause_ns);
    }
    if (rc < 0 && descriptor >= 0) {
        close(descriptor);
    }
    return rc < 0 ? rc : descriptor;
}

int nml_launch_lock(int64_t most_ns)
{
    return lock(open_for_locks(), most_ns, NML_MS);
}

int nml_measuring_lock(int64_t most_ns)
{
    const int descriptor = open("/sys/devices/system/cpu/online", O_RDONLY | O_CLOEXEC);

    /* Seldom, since each try interrupts the run that is measuring. */
    return lock(descriptor < 0 ? nml_errno() : descriptor, most_ns, NML_MIN(most_ns, 100 * NML_MS));
}

void nml_unlock(int descriptor)
{
    if (descriptor >= 0) {
        /* Closing alone would leave the lock with a child that another thread has just forked. */
        flock(descriptor, LOCK_UN);
        close(descriptor);
    }
}

/*
 * A reservation is a read lock on one byte for each CPU. Such locks are independent of flock(), and
 * the kernel drops them when their descriptor is closed, however the process ends.
 */
static struct flock lock_range(short type, int layer, int first_cpu, int cpus)
{
    return (struct flock){.l_type = type,
                          .l_whence = SEEK_SET,
                          .l_start = (off_t)layer * NML_MAX_CPUS + first_cpu,
                          .l_len = cpus};
}

static bool is_locked(int descriptor, int layer, int first_cpu, int cpus)
{
    struct flock range = lock_range(F_WRLCK, layer, first_cpu, cpus);

    return fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

static struct nml_idset reserved_in_layer(int descriptor, int layer, const struct nml_idset *among)
{
    struct nml_idset reserved = {0};

    if (is_locked(descriptor, layer, 0, NML_MAX_CPUS)) {
        NML_FOR_EACH_ID (cpu, among) {
            if (is_locked(descriptor, layer, cpu, 1)) {
                nml_idset_add(&reserved, cpu);
            }
        }
    }
    return reserved;
}

int nml_reserve_cpus(const struct nml_idset *cpus)
{
    const int descriptor = open_for_locks();
    int layer = 0;

    if (descriptor < 0) {
        return descriptor;
    }
    /* The last layer takes all further ones, since read locks can overlap. */
    for (; layer < NML_RESERVATION_LAYERS - 1; layer++) {
        const struct nml_idset reserved = reserved_in_layer(descriptor, layer, cpus);

        if (nml_idset_is_empty(&reserved)) {
            break;
        }
    }
    NML_FOR_EACH_ID (cpu, cpus) {
        struct flock range = lock_range(F_RDLCK, layer, cpu, 1);

        if (fcntl(descriptor, F_OFD_SETLK, &range) < 0) {
            const int rc = nml_errno();

            close(descriptor);
            return rc;
        }
    }
    return descriptor;
}

void nml_end_reservation(int descriptor)
{
    struct flock all = lock_range(F_UNLCK, 0, 0, NML_RESERVATION_LAYERS * NML_MAX_CPUS);

    fcntl(descriptor, F_OFD_SETLK, &all);
}

void nml_read_reservations(const struct nml_idset *among,
                           struct nml_idset layers[NML_RESERVATION_LAYERS])
{
    const int descriptor = open_for_locks();

    for (int layer = 0; layer < NML_RESERVATION_LAYERS; layer++) {
        layers[layer] =
            descriptor < 0 ? (struct nml_idset){0} : reserved_in_layer(descriptor, layer, among);
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
}
