/*
 * workers COUNT MIB KIND [FILE]: a service to inspect. It writes 16 MiB of its own, and forks COUNT
 * idle workers. Each touches two of COUNT parts of MIB of shared memory, whose other half stays
 * unused. KIND is anonymous, sysv, huge or file. It prints its id once all are ready, and they end
 * with it.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

#define OWN_BYTES ((size_t)16 << 20)
#define LIFE_SECONDS 300

static char *share(size_t bytes, const char *kind, const char *path)
{
    const int file = path ? open(path, O_RDWR | O_CREAT, 0600) : -1;
    char *memory;

    if (strcmp(kind, "sysv") == 0) {
        const int id = shmget(IPC_PRIVATE, bytes, 0600);

        memory = shmat(id, NULL, 0);
        shmctl(id, IPC_RMID, NULL);
        return memory;
    }
    if (path && (unlink(path) < 0 || ftruncate(file, (off_t)bytes) < 0)) {
        return MAP_FAILED;
    }
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                MAP_SHARED | (path ? 0 : MAP_ANONYMOUS) |
                    (strcmp(kind, "huge") == 0 ? MAP_HUGETLB : 0),
                file, 0);
}

int main(int argc, char **argv)
{
    static char *volatile own;
    const size_t count = argc > 3 ? strtoul(argv[1], NULL, 10) : 0;
    const size_t part_bytes = count ? (strtoul(argv[2], NULL, 10) << 20) / count : 0;
    char *shared = count ? share(2 * count * part_bytes, argv[3], argv[4]) : MAP_FAILED;
    int ready[2];

    own = malloc(OWN_BYTES);
    if (shared == MAP_FAILED || !own || pipe(ready) < 0) {
        fputs("usage: workers COUNT MIB anonymous|sysv|huge|file [FILE]\n", stderr);
        return 2;
    }
    alarm(LIFE_SECONDS);
    memset(own, 1, OWN_BYTES);
    for (size_t i = 0; i < count; i++) {
        const pid_t child = fork();

        if (child < 0) {
            return 1;
        }
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            memset(shared + i * part_bytes, 1, part_bytes);
            memset(shared + (i + 1) % count * part_bytes, 1, part_bytes);
            close(STDOUT_FILENO);
            close(ready[1]);
            return pause();
        }
    }
    close(ready[1]);
    if (read(ready[0], &(char){0}, 1) == 0) {
        printf("%d\n", getpid());
    }
    fclose(stdout);
    return pause();
}
