/*
 * Usage: talkers [-l LONERS] [-i IDLE] [-w WORK] [-r RATE] [-m MIB] [-c FILE] [-pg] KIND:SIZE...
 * Groups of threads that pass items to each other. All have one name, and start in shuffled order.
 *   -w  steps of work for each item     -r  items a second that a group's first thread makes
 *   -p  processes instead of threads    -g  all add to one global counter
 *   -c  a file with each group's count of items, 64 bytes apart; -m  memory that it touches
 * On SIGUSR1, a thread of a group starts a loner.
 * It goes into the background, and prints {"pid":…,"groups":[[…],…]}. It ends after 20 minutes.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define MOST 512
#define MUTEX_SLOTS 16
#define RING_SLOTS 256
#define TABLE_WORDS 4096
#define LIFE_SECONDS 1200

/* A pool's threads have one mutex queue; the other kinds are chains. */
enum kind {
    SPIN,
    MUTEX,
    POOL,
    PIPE,
    EVENTFD,
    UNIX,
    TCP,
    KINDS
};
static const char *const kinds[KINDS] = {"spin", "mutex", "pool", "pipe", "eventfd", "unix", "tcp"};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each index has a line of its own. */
struct link {
    alignas(64) _Atomic uint64_t head;
    alignas(64) _Atomic uint64_t tail;
    alignas(64) pthread_mutex_t lock;
    pthread_cond_t not_empty;
    pthread_cond_t not_full;
    enum kind kind;
    int ends[2];
    uint64_t slots[RING_SLOTS];
};

struct counter {
    alignas(64) _Atomic uint64_t items;
};

struct worker {
    /* Not padded, so that neighbours have a line in common. */
    struct link *in;
    struct link *out;
    struct counter *done;
    /* -1 for a loner, and -2 for an idle one. */
    int group;
    _Atomic int id;
};

struct world {
    struct link links[MOST];
    struct worker workers[MOST];
    struct counter global;
    uint64_t table[TABLE_WORDS];
};

static struct world *world;
static long work_steps = 100;
static long items_per_second;
static bool counts_globally;
static bool as_processes;
static atomic_bool wants_heir;

static void require(bool good, const char *what)
{
    if (!good) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static void wait_for_other(struct link *link, int end)
{
    uint64_t count;

    if (link->kind == EVENTFD) {
        require(read(link->ends[end], &count, sizeof(count)) > 0, "read");
        return;
    }
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static void wake_other(const struct link *link, int end)
{
    const uint64_t one = 1;

    require(link->kind != EVENTFD || write(link->ends[end], &one, sizeof(one)) > 0, "write");
}

static void put(struct link *link, uint64_t item)
{
    if (link->kind == MUTEX || link->kind == POOL) {
        pthread_mutex_lock(&link->lock);
        while (link->head - link->tail == MUTEX_SLOTS) {
            pthread_cond_wait(&link->not_full, &link->lock);
        }
        link->slots[link->head++ % MUTEX_SLOTS] = item;
        pthread_cond_signal(&link->not_empty);
        pthread_mutex_unlock(&link->lock);
    } else if (link->kind == SPIN || link->kind == EVENTFD) {
        while (link->head - link->tail == RING_SLOTS) {
            wait_for_other(link, 1);
        }
        link->slots[link->head % RING_SLOTS] = item;
        link->head++;
        wake_other(link, 0);
    } else {
        require(write(link->ends[1], &item, sizeof(item)) > 0, "write");
    }
}

static uint64_t take(struct link *link)
{
    uint64_t item = 0;

    if (link->kind == MUTEX || link->kind == POOL) {
        pthread_mutex_lock(&link->lock);
        while (link->head == link->tail) {
            pthread_cond_wait(&link->not_empty, &link->lock);
        }
        item = link->slots[link->tail++ % MUTEX_SLOTS];
        pthread_cond_signal(&link->not_full);
        pthread_mutex_unlock(&link->lock);
    } else if (link->kind == SPIN || link->kind == EVENTFD) {
        while (link->head == link->tail) {
            wait_for_other(link, 0);
        }
        item = link->slots[link->tail % RING_SLOTS];
        link->tail++;
        wake_other(link, 1);
    } else {
        require(read(link->ends[0], &item, sizeof(item)) > 0, "read");
    }
    return item;
}

static void keep_pace(struct timespec *next)
{
    next->tv_nsec += 1000000000 / items_per_second;
    next->tv_sec += next->tv_nsec / 1000000000;
    next->tv_nsec %= 1000000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, next, NULL);
}

static void ask_for_heir(int signal_number)
{
    wants_heir = signal_number == SIGUSR1;
}

static void *run(void *argument)
{
    struct worker *worker = argument;
    struct timespec next;
    uint64_t item = 1;

    worker->id = gettid();
    clock_gettime(CLOCK_MONOTONIC, &next);
    while (worker->group == -2) {
        pause();
    }
    for (;;) {
        if (worker->in) {
            item = take(worker->in);
        } else if (items_per_second > 0 && worker->out) {
            keep_pace(&next);
        }
        for (long i = 0; i < work_steps; i++) {
            item = item * 6364136223846793005U + world->table[item >> 52];
        }
        if (wants_heir && worker->out && atomic_exchange(&wants_heir, false)) {
            struct worker *heir = &world->workers[MOST - 1];
            pthread_t thread;

            *heir = (struct worker){.done = &world->global, .group = -1};
            require(pthread_create(&thread, NULL, run, heir) == 0, "pthread_create");
        }
        if (counts_globally) {
            world->global.items++;
        }
        if (worker->out) {
            put(worker->out, item);
        } else {
            worker->done->items += 1 + (item == 0);
        }
    }
    return NULL;
}

static void connect_tcp(int *ends)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof(address);
    const int listener = socket(AF_INET, SOCK_STREAM, 0);

    ends[1] = socket(AF_INET, SOCK_STREAM, 0);
    require(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, 1) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &length) == 0 &&
                connect(ends[1], (struct sockaddr *)&address, length) == 0,
            "tcp");
    ends[0] = accept(listener, NULL, NULL);
    close(listener);
}

static struct link *new_link(enum kind kind)
{
    static int count;
    struct link *link = &world->links[count++];
    pthread_mutexattr_t of_mutex;
    pthread_condattr_t of_condition;
    const int sharing = as_processes ? PTHREAD_PROCESS_SHARED : PTHREAD_PROCESS_PRIVATE;

    link->kind = kind;
    pthread_mutexattr_init(&of_mutex);
    pthread_mutexattr_setpshared(&of_mutex, sharing);
    pthread_mutex_init(&link->lock, &of_mutex);
    pthread_condattr_init(&of_condition);
    pthread_condattr_setpshared(&of_condition, sharing);
    pthread_cond_init(&link->not_empty, &of_condition);
    pthread_cond_init(&link->not_full, &of_condition);
    require(kind != PIPE || pipe(link->ends) == 0, "pipe");
    require(kind != UNIX || socketpair(AF_UNIX, SOCK_STREAM, 0, link->ends) == 0, "socketpair");
    if (kind == TCP) {
        connect_tcp(link->ends);
    }
    for (int end = 0; kind == EVENTFD && end < 2; end++) {
        link->ends[end] = eventfd(0, 0);
    }
    return link;
}

/* Returns how many workers there are now. */
static int add_group(const char *spec, int group, int count, struct counter *done)
{
    const size_t length = strcspn(spec, ":");
    const int size = spec[length] ? (int)strtol(spec + length + 1, NULL, 10) : 0;
    enum kind kind = SPIN;
    struct link *link = NULL;

    while (kind < KINDS && strncmp(spec, kinds[kind], length) != 0) {
        kind++;
    }
    require(kind < KINDS && size >= 2 && count + size <= MOST / 2, spec);
    for (int i = 0; i < size; i++) {
        struct worker *worker = &world->workers[count++];

        *worker = (struct worker){.done = done, .group = group};
        if (kind == POOL) {
            link = link ? link : new_link(kind);
            *(i % 2 ? &worker->in : &worker->out) = link;
        } else {
            worker->in = link;
            worker->out = link = i + 1 < size ? new_link(kind) : NULL;
        }
    }
    return count;
}

static void start(int count)
{
    int order[MOST] = {0};

    for (int i = 1; i < count; i++) {
        const int other =
            (int)(((unsigned)getpid() * 2654435761U * (unsigned)i >> 8) % (unsigned)(i + 1));

        order[i] = order[other];
        order[other] = i;
    }
    for (int i = 0; i < count; i++) {
        struct worker *worker = &world->workers[order[i]];
        pthread_t thread;

        if (!as_processes) {
            require(pthread_create(&thread, NULL, run, worker) == 0, "pthread_create");
        } else if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            close(STDOUT_FILENO);
            run(worker);
        }
    }
}

static void tell(int count, int groups)
{
    printf("{\"pid\":%d,\"groups\":[", getpid());
    for (int i = 0; i < count; i++) {
        const struct worker *worker = &world->workers[i];
        const bool opens = i == 0 || worker[-1].group != worker->group;

        while (!worker->id) {
            usleep(1000);
        }
        if (worker->group >= 0) {
            printf("%s%s%d", opens && i > 0 ? "]," : "", opens ? "[" : ",", worker->id);
        }
    }
    printf("%s]}\n", groups > 0 ? "]" : "");
    fflush(stdout);
    close(STDOUT_FILENO);
}

static void *map(size_t bytes, const char *path, bool shared)
{
    const int file = path ? open(path, O_RDWR | O_CREAT | O_TRUNC, 0644) : -1;
    void *start;

    require(!path || ftruncate(file, (off_t)bytes) == 0, path);
    start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                 (shared || path ? MAP_SHARED : MAP_PRIVATE) | (path ? 0 : MAP_ANONYMOUS), file, 0);
    require(start != MAP_FAILED, "mmap");
    return start;
}

int main(int argc, char **argv)
{
    long numbers[128] = {['w'] = work_steps};
    const char *path = NULL;
    struct counter *counters;
    int count = 0;
    int groups = 0;

    for (int option; (option = getopt(argc, argv, "l:i:w:r:m:c:pg")) > 0;) {
        require(option != '?', "usage");
        numbers[option] = option == 'p' || option == 'g' ? 1 : strtol(optarg, NULL, 10);
        path = option == 'c' ? optarg : path;
    }
    if (fork() != 0) {
        return EXIT_SUCCESS;
    }
    work_steps = numbers['w'];
    items_per_second = numbers['r'];
    counts_globally = numbers['g'];
    as_processes = numbers['p'];
    world = map(sizeof(*world), NULL, as_processes);
    counters = map(MOST * sizeof(*counters), path, false);
    memset(map((size_t)numbers['m'] << 20 | 1, NULL, false), 1, (size_t)numbers['m'] << 20);
    for (size_t i = 0; i < TABLE_WORDS; i++) {
        world->table[i] = i * 2 + 1;
    }
    for (; optind < argc; groups++) {
        count = add_group(argv[optind++], groups, count, &counters[groups]);
    }
    for (long i = 0; i < numbers['l'] + numbers['i'] && count < MOST; i++, count++) {
        world->workers[count] =
            (struct worker){.done = &counters[count], .group = i < numbers['l'] ? -1 : -2};
    }
    signal(SIGUSR1, ask_for_heir);
    start(count);
    tell(count, groups);
    for (unsigned left = LIFE_SECONDS; left > 0;) {
        left = sleep(left);
    }
    return EXIT_SUCCESS;
}
