#include "os/cpu.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/string.h"
#include "base/units.h"

#define RAISED_NICENESS (-10)

/* The default of 8 MiB a thread would exhaust a tight ulimit -v. */
#define STACK_BYTES ((size_t)(256 * NML_KIB))
#define OCCUPIED_SHARE 0.25

static int64_t read_clock_ns(clockid_t clock)
{
    struct timespec time = {0};

    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * NML_SECOND + time.tv_nsec;
}

int64_t nml_now_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

int64_t nml_now_ticks(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (now.tv_sec * NML_SECOND + now.tv_nsec) / (NML_SECOND / sysconf(_SC_CLK_TCK));
}

int64_t nml_thread_cpu_ns(void)
{
    return read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void nml_sleep_ns(int64_t ns)
{
    const struct timespec pause = {ns / NML_SECOND, ns % NML_SECOND};

    nanosleep(&pause, NULL);
}

int nml_current_cpu(void)
{
    return sched_getcpu();
}

int nml_thread_start(int cpu, void *(*body)(void *), void *argument, pthread_t *thread)
{
    const struct nml_idset cpus = nml_idset_of(cpu);
    pthread_attr_t attributes;
    sigset_t all;
    sigset_t before;
    int code = pthread_attr_init(&attributes);

    if (code != 0) {
        return -code;
    }
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    code =
        pthread_attr_setaffinity_np(&attributes, sizeof(cpus.words), (const cpu_set_t *)cpus.words);
    if (code == 0) {
        /* A thread inherits its creator's signal mask. */
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        code = pthread_create(thread, &attributes, body, argument);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    pthread_attr_destroy(&attributes);
    return -code;
}

/* After "cpuN": user, nice, system, idle, iowait, irq, softirq. Steal is not work done here. */
static int64_t busy_ticks(const char *columns)
{
    static const bool is_work[] = {true, true, true, false, false, true, true};
    int64_t sum = 0;

    for (size_t i = 0; i < NML_COUNT(is_work); i++) {
        int64_t ticks;

        columns += strspn(columns, " ");
        if (nml_string_take_number(&columns, &ticks) == 0 && is_work[i]) {
            sum += ticks;
        }
    }
    return sum;
}

int nml_cpu_times_read(const struct nml_root *root, struct nml_cpu_times *times)
{
    struct nml_text table = {0};
    const int rc = nml_root_read(root, "proc/stat", &table);
    char *rest = table.data;

    times->at_ns = nml_now_ns();
    times->listed = (struct nml_idset){0};
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *cursor = nml_string_starts_with(line, "cpu") ? line + strlen("cpu") : "";
        int64_t cpu;

        if (nml_string_take_number(&cursor, &cpu) == 0 && cpu < NML_MAX_CPUS) {
            times->busy_ticks[cpu] = busy_ticks(cursor);
            nml_idset_add(&times->listed, (int)cpu);
        }
    }
    nml_text_release(&table);
    return rc == 0 && nml_idset_is_empty(&times->listed) ? -ENODATA : rc;
}

double nml_cpu_busy_share(const struct nml_cpu_times *before, const struct nml_cpu_times *after,
                          int cpu)
{
    const double window_ticks =
        (double)(after->at_ns - before->at_ns) / (double)NML_SECOND * (double)sysconf(_SC_CLK_TCK);
    const int64_t ticks = after->busy_ticks[cpu] - before->busy_ticks[cpu];

    return NML_MIN((double)NML_MAX(ticks, 0) / window_ticks, 1.0);
}

int nml_activity_watch(const struct nml_root *root, int64_t window_ns,
                       struct nml_activity *activity)
{
    struct nml_cpu_times *times = calloc(2, sizeof(*times));
    int rc = times ? nml_cpu_times_read(root, &times[0]) : -ENOMEM;

    if (rc == 0) {
        nml_sleep_ns(window_ns);
        rc = nml_cpu_times_read(root, &times[1]);
    }
    if (rc == 0) {
        const struct nml_idset both = nml_idset_and(&times[0].listed, &times[1].listed);

        *activity = (struct nml_activity){0};
        NML_FOR_EACH_ID (cpu, &both) {
            const double share = nml_cpu_busy_share(&times[0], &times[1], cpu);

            activity->busy_cpus += share;
            if (share > OCCUPIED_SHARE) {
                nml_idset_add(&activity->occupied, cpu);
            }
        }
    }
    free(times);
    return rc;
}

void nml_raise_priority(void)
{
    if (getpriority(PRIO_PROCESS, 0) == 0 && sched_getscheduler(0) == SCHED_OTHER &&
        sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0}) == 0) {
        setpriority(PRIO_PROCESS, 0, RAISED_NICENESS);
    }
}
