#include "os/segment.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/string.h"
#include "os/pages.h"

int nml_segment_open(int pid, uint64_t start, uint64_t end, uint64_t offset, uint64_t bytes,
                     struct nml_segment *segment)
{
    /* O_PATH first: merely opening a device can have effects. */
    const int handle =
        open(nml_phrase_of("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end).text,
             O_PATH | O_CLOEXEC);
    const struct nml_phrase path = nml_phrase_of("/proc/self/fd/%d", handle);
    struct statfs system;
    struct stat status;
    int file = -1;

    /* To those who may not write to a file, mincore says that every page is in memory. */
    if (handle >= 0 && fstat(handle, &status) == 0 && S_ISREG(status.st_mode) &&
        fstatfs(handle, &system) == 0 && system.f_type == TMPFS_MAGIC &&
        access(path.text, W_OK) == 0) {
        file = open(path.text, O_RDONLY | O_CLOEXEC);
    }
    if (handle >= 0) {
        close(handle);
    }
    if (file < 0) {
        return -EACCES;
    }
    *segment =
        (struct nml_segment){mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, (off_t)offset), bytes};
    close(file);
    return segment->data == MAP_FAILED ? -EACCES : 0;
}

int nml_segment_reach(const uintptr_t *addresses, size_t count)
{
    const size_t page_bytes = nml_page_bytes();
    struct iovec present[NML_SEGMENT_BATCH];
    unsigned char flags[NML_SEGMENT_BATCH];
    size_t found = 0;

    for (size_t first = 0, run; first < count; first += run) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): move_pages takes the same addresses */
        char *start = (char *)addresses[first];

        for (run = 1;
             first + run < count && addresses[first + run] == addresses[first] + run * page_bytes;
             run++) {
        }
        if (mincore(start, run * page_bytes, flags) < 0) {
            return nml_errno();
        }
        for (size_t i = 0; i < run; i++) {
            if (flags[i] & 1) {
                present[found++] = (struct iovec){start + i * page_bytes, 1};
            }
        }
    }
    /* A plain read would get SIGBUS if the file had just shrunk. */
    return found == 0 || process_vm_readv(getpid(), &(struct iovec){flags, found}, 1, present,
                                          found, 0) > 0
               ? 0
               : nml_errno();
}

int nml_segment_move(const uintptr_t *addresses, size_t count, const int *nodes)
{
    int outcomes[NML_SEGMENT_BATCH];

    return syscall(SYS_move_pages, 0L, count, addresses, nodes, outcomes, (long)MPOL_MF_MOVE_ALL) <
                   0
               ? nml_errno()
               : 0;
}

void nml_segment_close(struct nml_segment *segment)
{
    munmap(segment->data, segment->bytes);
}
