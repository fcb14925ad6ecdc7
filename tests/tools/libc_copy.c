/* Usage: libc_copy BYTES THREADS FIRST-CPU. Prints memcpy's GB/s, reads and writes together. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/units.h"
#include "measure/probes/team.h"

#define MOST_THREADS 64
#define DURATION_NS (200 * NML_MS)

struct job {
    char *data;
    size_t half_bytes;
    double gbs[MOST_THREADS];
};

static void copy(void *state, size_t thread)
{
    struct job *job = state;
    char *to = job->data + 2 * thread * job->half_bytes;
    /* So that reading the clock costs next to nothing. */
    const size_t laps = NML_MAX((size_t)NML_MIB / job->half_bytes, 1);
    const int64_t start_ns = nml_now_ns();
    double bytes = 0;

    while (nml_now_ns() - start_ns < DURATION_NS) {
        for (size_t lap = 0; lap < laps; lap++) {
            memcpy(to, to + job->half_bytes, job->half_bytes);
            __asm__ volatile("" ::: "memory");
        }
        bytes += (double)(2 * laps * job->half_bytes);
    }
    job->gbs[thread] = bytes / (double)(nml_now_ns() - start_ns);
}

int main(int argc, char **argv)
{
    const size_t bytes = argc == 4 ? strtoul(argv[1], NULL, 10) : 0;
    const size_t threads = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
    struct job job = {.half_bytes = bytes / NML_MAX(threads, 1) / 2 / 4096 * 4096};
    struct nml_idset cpus = {0};
    struct nml_error error;
    double sum = 0;

    if (threads < 1 || threads > MOST_THREADS || job.half_bytes == 0) {
        return 2;
    }
    job.data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (job.data == MAP_FAILED) {
        return 1;
    }
    madvise(job.data, bytes, MADV_HUGEPAGE);
    memset(job.data, 0x3f, bytes);
    for (size_t i = 0; i < threads; i++) {
        nml_idset_add(&cpus, (int)(strtoul(argv[3], NULL, 10) + i));
    }
    if (nml_team_run(&cpus, copy, &job, &error) < 0) {
        return 1;
    }
    for (size_t i = 0; i < threads; i++) {
        sum += job.gbs[i];
    }
    printf("%g\n", sum);
    return 0;
}
