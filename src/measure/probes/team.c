#include "measure/probes/team.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"
#include "measure/kernels/scalar.h"

/* A whole huge page, so that two threads never fault the same one. */
#define PIECE_BYTES NML_CHUNK_BYTES

/* Steps grow until a window has about this many, so both clock cost and overrun are small. */
#define STEPS_PER_WINDOW 64

/*
 * The share of a window that one thread, and the threads on average, may spend off their CPUs.
 * Among many threads, a short interruption of one hardly changes the sum.
 */
#define MOST_LOST_BY_ONE 0.10
#define MOST_LOST_ON_AVERAGE 0.02

struct window {
    double rate;
    double lost_share;
};

struct member {
    struct team *team;
    pthread_t thread;
    size_t index;
    int cpu;
    /* The first is the warm-up. */
    struct window windows[NML_MOST_SAMPLES_PER_BATCH + 1];
};

struct team {
    void (*job)(struct member *member);
    size_t size;
    struct member *members;
    /* Held for writing until every thread exists, or one could not be started. */
    pthread_rwlock_t gate;
    bool cancelled;
    struct nml_lookout *lookout;
    atomic_int cut_short;

    const struct nml_setup_job *setup;
    const struct nml_limits *limits;
    atomic_size_t next_byte;

    void (*own_job)(void *state, size_t thread);
    void *own_state;

    const struct nml_workload *workload;
    const struct nml_batch *batch;
    atomic_size_t arrived;
    _Atomic(int64_t) start_ns;
};

static void *run_member(void *argument)
{
    struct member *member = argument;

    pthread_rwlock_rdlock(&member->team->gate);
    pthread_rwlock_unlock(&member->team->gate);
    if (!member->team->cancelled) {
        member->team->job(member);
    }
    return NULL;
}

/* The calling thread has nothing else to do, so it keeps the lookout's watch. */
static void join(struct team *team, pthread_t thread, struct nml_error *error)
{
    while (team->lookout && team->lookout->due_ns < INT64_MAX && team->cut_short == 0) {
        const int64_t pause_ns = NML_MAX(team->lookout->due_ns - nml_now_ns(), 0);
        struct timespec until;

        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + pause_ns) / NML_SECOND;
        until.tv_nsec = (until.tv_nsec + pause_ns) % NML_SECOND;
        if (pthread_timedjoin_np(thread, NULL, &until) == 0) {
            return;
        }
        if (nml_lookout_check(team->lookout, error) < 0) {
            team->cut_short = -ENOBUFS;
        }
    }
    pthread_join(thread, NULL);
}

/* Leaves team->members for the caller to read and free. */
static int run_team(struct team *team, const struct nml_idset *cpus, struct nml_error *error)
{
    size_t started = 0;
    int rc = nml_lookout_check(team->lookout, error);

    if (rc < 0) {
        return rc;
    }
    team->size = (size_t)nml_idset_count(cpus);
    team->members = calloc(team->size, sizeof(*team->members));
    if (!team->members || pthread_rwlock_init(&team->gate, NULL) != 0) {
        return -ENOMEM;
    }
    pthread_rwlock_wrlock(&team->gate);
    NML_FOR_EACH_ID (cpu, cpus) {
        struct member *member = &team->members[started];

        *member = (struct member){.team = team, .index = started, .cpu = cpu};
        rc = nml_thread_start(cpu, run_member, member, &member->thread);
        if (rc < 0) {
            nml_error_set(error, "cannot start a thread on CPU %d (%s); %s", cpu, strerror(-rc),
                          rc == -EAGAIN ? "check ulimit -u, ulimit -v and the cgroup's pids.max"
                                        : "has it gone offline, or left this process's cpuset?");
            break;
        }
        started++;
    }
    team->cancelled = rc < 0;
    pthread_rwlock_unlock(&team->gate);
    for (size_t i = 0; i < started; i++) {
        join(team, team->members[i].thread, error);
    }
    pthread_rwlock_destroy(&team->gate);
    return rc < 0 ? -EAGAIN : team->cut_short;
}

static void do_setup(struct member *member)
{
    struct team *team = member->team;
    const struct nml_setup_job *setup = team->setup;

    for (size_t from;
         team->cut_short == 0 &&
         (from = atomic_fetch_add(&team->next_byte, PIECE_BYTES)) < setup->size_bytes;) {
        const int rc = nml_limits_check(team->limits, nml_now_ns());

        if (rc < 0) {
            team->cut_short = rc;
            return;
        }
        setup->run(setup->state, from, NML_MIN(from + PIECE_BYTES, setup->size_bytes));
    }
}

int nml_team_work(const struct nml_idset *cpus, const struct nml_setup_job *setup,
                  const struct nml_limits *limits, struct nml_lookout *lookout,
                  struct nml_error *error)
{
    struct team team = {.job = do_setup, .lookout = lookout, .setup = setup, .limits = limits};
    const int rc = run_team(&team, cpus, error);

    free(team.members);
    return rc;
}

/* A barrier. The last thread to arrive sets the common start time, which is returned. */
static int64_t start_together(struct team *team)
{
    if (atomic_fetch_add(&team->arrived, 1) + 1 == team->size) {
        team->start_ns = nml_now_ns();
    }
    while (team->start_ns == 0) {
        nml_cpu_relax();
    }
    return team->start_ns;
}

/* A thread that comes late still takes one step, so there is always a rate to report. */
static struct window fill_window(struct member *member, int64_t end_ns, size_t *effort)
{
    const struct nml_workload *workload = member->team->workload;
    const int64_t window_ns = member->team->batch->window_ns;
    const int64_t cpu_before_ns = nml_thread_cpu_ns();
    const int64_t begin_ns = nml_now_ns();
    int64_t now_ns = begin_ns;
    uint64_t units = 0;
    double elapsed_ns;
    double lost_share;

    do {
        const int64_t before_ns = now_ns;

        units += workload->step(workload->state, member->index, *effort);
        now_ns = nml_now_ns();
        if (now_ns - before_ns < window_ns / STEPS_PER_WINDOW && *effort < (size_t)window_ns) {
            *effort *= 2;
        }
    } while (now_ns < end_ns && member->team->cut_short == 0);
    elapsed_ns = (double)NML_MAX(now_ns - begin_ns, 1);
    lost_share = 1 - (double)(nml_thread_cpu_ns() - cpu_before_ns) / elapsed_ns;
    /* A thread that starts half a window late spoils it: the others had memory to themselves. */
    if (end_ns - begin_ns < window_ns / 2 || nml_current_cpu() != member->cpu) {
        lost_share = 1;
    }
    return (struct window){(double)units / elapsed_ns, NML_MAX(lost_share, 0.0)};
}

static void do_batch(struct member *member)
{
    const struct nml_batch *batch = member->team->batch;
    int64_t end_ns = start_together(member->team);
    size_t effort = 1;

    for (size_t i = 0; i <= batch->count; i++) {
        end_ns += batch->window_ns;
        member->windows[i] = fill_window(member, end_ns, &effort);
    }
}

static struct nml_sample combine(const struct team *team, size_t window)
{
    struct nml_sample sample = {.clean = true};
    double lost_share = 0;

    for (size_t i = 0; i < team->size; i++) {
        const struct window *own = &team->members[i].windows[window];
        const bool is_load =
            team->workload->unit == NML_WORK_LOADS_UNDER_LOAD && i != team->workload->probe_thread;

        *(is_load ? &sample.load_rate : &sample.rate) += own->rate;
        sample.clean = sample.clean && own->lost_share <= MOST_LOST_BY_ONE;
        lost_share += own->lost_share / (double)team->size;
    }
    sample.clean = sample.clean && lost_share <= MOST_LOST_ON_AVERAGE;
    return sample;
}

int nml_team_sample(const struct nml_idset *cpus, const struct nml_workload *workload,
                    struct nml_batch *batch, struct nml_lookout *lookout, struct nml_error *error)
{
    struct team team = {.job = do_batch, .lookout = lookout, .workload = workload, .batch = batch};
    const int rc = run_team(&team, cpus, error);

    for (size_t i = 0; rc == 0 && i < batch->count; i++) {
        batch->samples[i] = combine(&team, i + 1);
    }
    free(team.members);
    return rc;
}

static void do_own_job(struct member *member)
{
    start_together(member->team);
    member->team->own_job(member->team->own_state, member->index);
}

int nml_team_run(const struct nml_idset *cpus, void (*job)(void *state, size_t thread), void *state,
                 struct nml_error *error)
{
    struct team team = {.job = do_own_job, .own_job = job, .own_state = state};
    const int rc = run_team(&team, cpus, error);

    free(team.members);
    return rc;
}
