/* For LD_PRELOAD: hides the files of /sys and /proc, and the lines in them, that Linux 3.10 lacks.
 */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const files[] = {
    "*/hpage_pmd_size",  "*/effective_affinity*", "*/cpu/isolated", "*/vulnerabilities*",
    "*/cpufreq/policy*", "*/energy_perf*",        "*/cpu_capacity", "*/cpu_atom*",
    "*/dmi/tables*",     "*/iommu_group/type",    "*_link_speed",   "*_link_width",
    "*/task/*/children", "*/numa_balancing",      "*/memory.max",   "*/memory.high",
    "*/memory.current",  "*/class/nvme*",         "*/lower_*",      "*/infiniband/*/parent",
};

static const char *const keys[] = {"MemAvailable:", "mnt_id:"};

static bool is_hidden(const char *path)
{
    for (size_t i = 0; i < sizeof(files) / sizeof(files[0]); i++) {
        if (fnmatch(files[i], path, 0) == 0) {
            errno = ENOENT;
            return true;
        }
    }
    return false;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

/* numalens makes no file through it, so there is no mode to pass on. */
int openat(int directory, const char *path, int flags, ...)
{
    return is_hidden(path) ? -1 : (int)syscall(SYS_openat, directory, path, flags, 0);
}

int faccessat(int directory, const char *path, int mode, int flags)
{
    (void)flags;
    return is_hidden(path) ? -1 : (int)syscall(SYS_faccessat, directory, path, mode);
}

ssize_t read(int descriptor, void *bytes, size_t count)
{
    const ssize_t length = syscall(SYS_read, descriptor, bytes, count);

    for (size_t i = 0; length > 0 && i < sizeof(keys) / sizeof(keys[0]); i++) {
        char *key = memmem(bytes, (size_t)length, keys[i], strlen(keys[i]));

        if (key) {
            *key = '_';
        }
    }
    return length;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
