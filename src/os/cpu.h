/* Clocks, pinned threads, and how busy the CPUs are. */
#pragma once

#include <pthread.h>

#include "os/root.h"

int64_t nml_now_ns(void);

/* Since boot, as a task's start time is. */
int64_t nml_now_ticks(void);

/* How long the calling thread has had a CPU. */
int64_t nml_thread_cpu_ns(void);

/* A signal ends it early. */
void nml_sleep_ns(int64_t ns);

int nml_current_cpu(void);

/* Starts a thread that never runs on any other CPU, and takes no signals. */
int nml_thread_start(int cpu, void *(*body)(void *), void *argument, pthread_t *thread);

/* How long each CPU has worked since boot. */
struct nml_cpu_times {
    int64_t at_ns;
    struct nml_idset listed;
    int64_t busy_ticks[NML_MAX_CPUS];
};

int nml_cpu_times_read(const struct nml_root *root, struct nml_cpu_times *times);

/* From 0 to 1, for a CPU that both list. */
double nml_cpu_busy_share(const struct nml_cpu_times *before, const struct nml_cpu_times *after,
                          int cpu);

struct nml_activity {
    /* The work going on, in whole CPUs. */
    double busy_cpus;
    /* The CPUs that worked for more than a quarter of the time. */
    struct nml_idset occupied;
};

/* Sleeps for window_ns and reports what everyone else did meanwhile. */
int nml_activity_watch(const struct nml_root *root, int64_t window_ns,
                       struct nml_activity *activity);

/*
 * Puts the calling thread ahead of ordinary ones, so that it keeps time among many that spin. What
 * it starts does not inherit that. Nothing happens without the right to, or if it was made nice.
 */
void nml_raise_priority(void);
