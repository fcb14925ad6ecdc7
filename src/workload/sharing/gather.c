#include "workload/sharing/gather.h"

#include <math.h>
#include <stdlib.h>

#include "os/binding.h"
#include "os/counters.h"
#include "os/cpu.h"

#define GATHER_NS (1250 * NML_MS)
#define FIRST_ROUND_NS (50 * NML_MS)
/* A visit costs us about 30 us, so these keep us to a few percent of one CPU. */
#define ROUND_NS_PER_THREAD INT64_C(800000)
#define LEAST_ROUND_NS (25 * NML_MS)
#define MOST_VISITS 128
#define IDLE_VISITS 8
#define ENOUGH_SAMPLES 48

/* Primes, so that the samples do not keep step with a program's timers. */
#define LEAST_HZ 97
#define FEW_THREADS_HZ 251
#define USUAL_HZ 997
/* A thread's own clock misses its time in the kernel. */
#define OWN_CLOCK_HZ 1499
#define MOST_HZ 9973
#define MANY_CPUS 64
#define HOST_SAMPLES_PER_SECOND 16000
#define THREAD_SAMPLES_PER_SECOND 61

/* As measured in a guest, where timers are dear: a thread's own clock costs at every switch. */
#define SAMPLE_COST_SECONDS 20e-6
#define TURN_COST_SECONDS 25e-6
#define ALLOWED_SLOWDOWN 0.035

/* A thread is active if it works this share of the time, or wakes this often. */
#define LEAST_BUSY 0.002
#define LEAST_TURNS_PER_SECOND 30

struct tally {
    /* When it was first seen to run, and last visited. Sleeps are counted from the former. */
    struct nml_schedule start;
    struct nml_schedule last;
    int64_t awake_at_ns;
    int64_t sleeps;
    struct nml_sampler sampler;
    /* 0 until it has had a sampler. */
    double hz;
};

struct gathering {
    struct nml_evidence *evidence;
    int clock_refusal;
    /* One for each thread. */
    struct tally *tallies;
    NML_LIST(struct nml_sampler) cpu_samplers;
    int64_t start_ns;
    int64_t round_ns;
    /* Where the visits go on, among the idle threads and among the others. */
    size_t next[2];
};

static int compare_subjects(const void *left, const void *right)
{
    return ((const struct nml_subject *)left)->id - ((const struct nml_subject *)right)->id;
}

static int list_threads(const struct nml_service *service, struct nml_evidence *evidence)
{
    struct nml_ids ids = {0};
    int rc = 0;

    NML_FOR_EACH (member, service->members) {
        struct nml_space *space = NML_LIST_ADD(&evidence->spaces);

        if (!space) {
            return -ENOMEM;
        }
        *space = (struct nml_space){.pid = member->pid, .regions.unknown = true};
    }
    NML_FOR_EACH (space, evidence->spaces) {
        nml_list_tasks(evidence->root, space->pid, &ids);
        NML_FOR_EACH (id, ids) {
            rc = rc == 0 && NML_LIST_ADD(&evidence->threads) ? 0 : -ENOMEM;
            if (rc == 0) {
                evidence->threads.items[evidence->threads.count - 1] =
                    (struct nml_subject){.id = *id, .space = space};
            }
        }
    }
    free(ids.items);
    NML_LIST_SORT(&evidence->threads, compare_subjects);
    return rc == 0 && evidence->threads.count == 0 ? -ESRCH : rc;
}

static struct nml_schedule read_schedule(const struct nml_root *root,
                                         const struct nml_subject *thread, struct nml_schedule last)
{
    struct nml_task task;

    if (!nml_read_schedule(root, thread->space->pid, thread->id, &last) &&
        nml_read_task(root, thread->space->pid, thread->id, &task) == 0) {
        last.ran_ns = task.cpu_ns;
    }
    return last;
}

static int64_t read_sleeps(const struct nml_root *root, const struct nml_subject *thread)
{
    struct nml_text status = {0};
    int64_t sleeps;

    nml_root_read(root, nml_process_file(thread->id, "status").text, &status);
    sleeps = nml_field_number(nml_text_string(&status), "voluntary_ctxt_switches");
    nml_text_release(&status);
    return sleeps;
}

static size_t backlog_of(double hz, double busy)
{
    return (size_t)(hz * busy * MOST_VISITS * ROUND_NS_PER_THREAD / NML_SECOND);
}

/* A CPU's clock costs nothing at a switch. Without root there are none. */
static int open_cpu_samplers(struct gathering *gathering)
{
    struct nml_idset cpus = {0};
    int hz;
    int rc = 0;

    NML_FOR_EACH (thread, gathering->evidence->threads) {
        struct nml_idset own = {0};

        nml_affinity_of(thread->id, &own);
        cpus = nml_idset_or(&cpus, &own);
    }
    hz = (int)NML_MIN(THREAD_SAMPLES_PER_SECOND * gathering->evidence->threads.count,
                      HOST_SAMPLES_PER_SECOND) /
         NML_MAX(nml_idset_count(&cpus), 1);
    hz = NML_MAX(NML_MIN(hz, USUAL_HZ),
                 nml_idset_count(&cpus) > MANY_CPUS ? LEAST_HZ : FEW_THREADS_HZ);
    for (int cpu = nml_idset_first(&cpus); cpu >= 0 && (rc == 0 || rc == -ENODEV);
         cpu = nml_idset_next(&cpus, cpu)) {
        struct nml_sampler *sampler = NML_LIST_ADD(&gathering->cpu_samplers);

        if (!sampler) {
            return -ENOMEM;
        }
        rc = nml_sampler_open(sampler, NML_UNKNOWN, cpu, NML_SECOND / hz, backlog_of(hz, 1));
        gathering->evidence->saw_calls |= rc == 0;
    }
    return 0;
}

static int drain(struct gathering *gathering, struct nml_sampler *sampler)
{
    struct nml_glimpse sample;
    int rc = 0;

    while (rc == 0 && nml_sampler_next(sampler, &sample)) {
        rc = nml_note_sample(gathering->evidence, &sample);
    }
    return rc;
}

/* One that switches often is sampled briefly but fast, since its clock costs even between samples.
 */
static void start_sampler(struct gathering *gathering, const struct nml_subject *thread,
                          struct tally *tally)
{
    int rc;

    tally->hz = fmin(
        fmax(thread->turns_per_cpu_second * TURN_COST_SECONDS / SAMPLE_COST_SECONDS, OWN_CLOCK_HZ),
        MOST_HZ);
    rc = nml_sampler_open(&tally->sampler, thread->id, NML_UNKNOWN,
                          (int64_t)(NML_SECOND / tally->hz),
                          backlog_of(OWN_CLOCK_HZ, fmax(thread->busy, 0.1)));
    gathering->clock_refusal = rc < 0 && rc != -ESRCH ? rc : gathering->clock_refusal;
}

static int tend_sampler(struct gathering *gathering, const struct nml_subject *thread,
                        struct tally *tally)
{
    const int rc = drain(gathering, &tally->sampler);
    const double overhead =
        TURN_COST_SECONDS * thread->turns_per_cpu_second + SAMPLE_COST_SECONDS * tally->hz;
    /* The next visit may be too late. */
    const int64_t sampled_ns = nml_now_ns() + gathering->round_ns / 2 - tally->awake_at_ns;

    if (tally->hz <= 0) {
        start_sampler(gathering, thread, tally);
    } else if (overhead / (1 + overhead) * (double)sampled_ns > ALLOWED_SLOWDOWN * GATHER_NS) {
        nml_sampler_close(&tally->sampler);
    }
    return rc;
}

/* Only a thread that has run since the last visit has anything new to show. */
static int visit(struct gathering *gathering, size_t index)
{
    struct nml_evidence *evidence = gathering->evidence;
    struct nml_subject *thread = &evidence->threads.items[index];
    struct tally *tally = &gathering->tallies[index];
    const bool is_known =
        thread->active && thread->samples >= ENOUGH_SAMPLES && !tally->sampler.ring;
    const struct nml_schedule now =
        is_known ? tally->last : read_schedule(evidence->root, thread, tally->last);
    const double ran_ns = (double)(now.ran_ns - tally->start.ran_ns);
    struct nml_glimpse sample;
    int rc;

    if (now.ran_ns == tally->last.ran_ns) {
        return 0;
    }
    if (!thread->active) {
        thread->active = true;
        evidence->active_threads++;
        tally->awake_at_ns = nml_now_ns();
        tally->sleeps = read_sleeps(evidence->root, thread);
    }
    thread->busy = ran_ns / (double)(nml_now_ns() - gathering->start_ns);
    thread->turns_per_cpu_second = (double)(now.turns - tally->start.turns) * NML_SECOND / ran_ns;
    rc = nml_sample_sleeper(evidence->root, thread->space->pid, thread->id, &sample);
    if (rc == -EPERM || rc == -EACCES) {
        thread->space->memory_refused = true;
    }
    rc = rc < 0 ? 0 : nml_note_sample(evidence, &sample);
    rc = rc < 0 || evidence->saw_calls ? rc : tend_sampler(gathering, thread, tally);
    tally->last = now;
    return rc;
}

static int visit_some(struct gathering *gathering, bool active, size_t most)
{
    const struct nml_evidence *evidence = gathering->evidence;
    size_t *next = &gathering->next[active];
    int rc = 0;

    for (size_t i = 0; rc == 0 && most > 0 && i < evidence->threads.count; i++) {
        *next = (*next + 1) % evidence->threads.count;
        if (evidence->threads.items[*next].active == active) {
            rc = visit(gathering, *next);
            most--;
        }
    }
    return rc;
}

static int run_rounds(struct gathering *gathering, const struct nml_pause *pause)
{
    const int64_t end_ns = gathering->start_ns + GATHER_NS;
    int rc = 0;

    for (int round = 0; rc == 0 && nml_now_ns() < end_ns; round++) {
        rc = pause->until(pause->context, NML_MIN(nml_now_ns() + gathering->round_ns, end_ns));
        rc = rc < 0 ? rc : visit_some(gathering, true, MOST_VISITS);
        /* Where threads outnumber the CPUs, a busy one may have waited through the first round. */
        rc = rc < 0
                 ? rc
                 : visit_some(gathering, false, round == 0 || round == 2 ? SIZE_MAX : IDLE_VISITS);
        NML_FOR_EACH (sampler, gathering->cpu_samplers) {
            rc = rc < 0 ? rc : drain(gathering, sampler);
        }
        gathering->round_ns =
            NML_MAX(NML_MIN(gathering->evidence->active_threads, MOST_VISITS) * ROUND_NS_PER_THREAD,
                    LEAST_ROUND_NS);
    }
    return rc;
}

static double share_of(int64_t part_ns, double seconds)
{
    return round(1000 * fmin((double)part_ns / NML_SECOND / seconds, 1)) / 1000;
}

static int add_sharer(const struct gathering *gathering, const struct nml_subject *thread,
                      const struct nml_task *task, struct nml_sharing *sharing)
{
    const struct tally *tally = &gathering->tallies[thread - gathering->evidence->threads.items];
    struct nml_sharer *sharer = nml_record_add(&nml_sharer_schema, &sharing->threads);
    const int64_t sleeps = read_sleeps(gathering->evidence->root, thread) - tally->sleeps;

    if (!sharer) {
        return -ENOMEM;
    }
    sharer->id = thread->id;
    sharer->pid = thread->space->pid;
    sharer->cpu = task->cpu;
    sharer->start_ticks = task->start_ticks;
    sharer->busy = share_of(tally->last.ran_ns - tally->start.ran_ns, sharing->seconds);
    sharer->waiting = share_of(tally->last.waited_ns - tally->start.waited_ns, sharing->seconds);
    sharer->sleeps_per_second = round((double)NML_MAX(sleeps, 0) * NML_SECOND /
                                      (double)(nml_now_ns() - tally->awake_at_ns));
    sharer->samples = (int)thread->samples;
    return nml_string_set(&sharer->name, task->name);
}

static int list_sharers(const struct gathering *gathering, struct nml_sharing *sharing)
{
    struct nml_evidence *evidence = gathering->evidence;
    int rc = 0;

    sharing->seconds = (double)(nml_now_ns() - gathering->start_ns) / NML_SECOND;
    sharing->threads.unknown = false;
    NML_FOR_EACH (thread, evidence->threads) {
        const struct tally *tally = &gathering->tallies[thread - evidence->threads.items];
        struct nml_task task;

        thread->active =
            rc == 0 && sharing->threads.count < NML_MOST_SHARERS &&
            (thread->busy >= LEAST_BUSY || (double)(tally->last.turns - tally->start.turns) >=
                                               LEAST_TURNS_PER_SECOND * sharing->seconds) &&
            nml_read_task(evidence->root, thread->space->pid, thread->id, &task) == 0;
        thread->space->active_threads += thread->active;
        rc = thread->active ? add_sharer(gathering, thread, &task, sharing) : rc;
    }
    evidence->active_threads = (int)sharing->threads.count;
    sharing->idle_threads = (int)(evidence->threads.count - sharing->threads.count);
    return rc;
}

int nml_gather_clues(const struct nml_service *service, const struct nml_pause *pause,
                     struct nml_evidence *evidence, struct nml_sharing *sharing, int *clock_refusal)
{
    struct gathering gathering = {.evidence = evidence, .round_ns = FIRST_ROUND_NS};
    int rc = list_threads(service, evidence);

    gathering.tallies = rc < 0 ? NULL : calloc(evidence->threads.count, sizeof(struct tally));
    if (!gathering.tallies) {
        return rc < 0 ? rc : -ENOMEM;
    }
    nml_allow_all_descriptors();
    rc = open_cpu_samplers(&gathering);
    gathering.start_ns = nml_now_ns();
    for (size_t i = 0; i < evidence->threads.count; i++) {
        struct tally *tally = &gathering.tallies[i];

        tally->start = read_schedule(evidence->root, &evidence->threads.items[i], tally->start);
        tally->last = tally->start;
    }
    rc = rc < 0 ? rc : run_rounds(&gathering, pause);
    NML_FOR_EACH (sampler, gathering.cpu_samplers) {
        nml_sampler_close(sampler);
    }
    for (size_t i = 0; i < evidence->threads.count; i++) {
        struct tally *tally = &gathering.tallies[i];

        rc = rc < 0 ? rc : drain(&gathering, &tally->sampler);
        nml_sampler_close(&tally->sampler);
        if (evidence->threads.items[i].active) {
            tally->last = read_schedule(evidence->root, &evidence->threads.items[i], tally->last);
        }
    }
    rc = rc < 0 ? rc : list_sharers(&gathering, sharing);
    free(gathering.cpu_samplers.items);
    free(gathering.tallies);
    *clock_refusal = gathering.clock_refusal;
    return rc < 0 ? rc : nml_settle_clues(evidence);
}
