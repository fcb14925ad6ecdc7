/*
 * subject IDLE BUSY MIB [spawn|churn]: a process to inspect and to move. It has that many idle and
 * busy threads and that much memory, and prints its id once it has. With spawn, it keeps starting
 * threads. With churn, it keeps a CPU busy with threads that soon end.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STACK_BYTES 131072
#define MOST_SPAWNED 2000
#define CHURN_TURNS 2000000
#define LIFE_SECONDS 300

static void start(void *(*body)(void *), const char *name)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&thread, &attributes, body, NULL) != 0) {
        fputs("subject: cannot start a thread\n", stderr);
        _exit(1);
    }
    if (name) {
        pthread_setname_np(thread, name);
    }
}

static void *idle(void *nothing)
{
    pause();
    return nothing;
}

static void *spin(void *nothing)
{
    for (volatile unsigned turns = 0;; turns++) {
    }
    return nothing;
}

/* Each starts the next, so a single pass over the threads would miss the newest. */
static void *spawn(void *nothing)
{
    static _Atomic int spawned;

    usleep(500);
    if (++spawned < MOST_SPAWNED) {
        start(spawn, "spawned");
    }
    return idle(nothing);
}

static void *churn(void *nothing)
{
    for (volatile unsigned turns = 0; turns < CHURN_TURNS; turns++) {
    }
    pthread_detach(pthread_self());
    start(churn, NULL);
    return nothing;
}

int main(int argc, char **argv)
{
    static char *volatile memory;
    size_t bytes;

    if (argc < 4) {
        fputs("usage: subject IDLE BUSY MIB [spawn|churn]\n", stderr);
        return 2;
    }
    alarm(LIFE_SECONDS);
    bytes = strtoul(argv[3], NULL, 10) << 20;
    memory = malloc(bytes + 1);
    if (!memory) {
        return 1;
    }
    memset(memory, 1, bytes);
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
        start(idle, "idle) 1 (\033[m");
    }
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--) {
        start(spin, "worker");
    }
    if (argc > 4) {
        start(strcmp(argv[4], "churn") == 0 ? churn : spawn, NULL);
    }
    printf("%d\n", getpid());
    fclose(stdout);
    return idle(NULL) != NULL;
}
