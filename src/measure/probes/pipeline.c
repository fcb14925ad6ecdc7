#include "measure/probes/probes.h"

#include <numalens/ring.h>

#include "measure/kernels/scalar.h"
#include "measure/probes/classic_ring.h"
#include "measure/probes/team.h"

#define LAST_ITEM UINT64_MAX
/* The limits are checked after this many steps: about once a millisecond. */
#define STEPS_PER_STRETCH ((uint64_t)1 << 20)

/* With the kind of ring and the role as constants, each stage's loop has no test of either. */
#define SPECIALISED static inline __attribute__((always_inline))

struct pipeline {
    struct nml_pipeline_run *run;
    /* The team numbers its threads in CPU order, which may differ from the order of the stages. */
    int stage_of_thread[NML_MOST_STAGES];
    /* The ends of the ring into each stage. */
    struct numalens_ring_writer writers[NML_MOST_STAGES];
    struct numalens_ring_reader readers[NML_MOST_STAGES];
    atomic_int cut_short;
    atomic_bool disturbed;
    uint64_t sum;
    uint64_t received;
    int64_t start_ns;
    int64_t end_ns;
};

SPECIALISED void send(bool tuned, struct numalens_ring_writer *writer, void *classic, uint64_t item)
{
    while (tuned ? numalens_ring_push(writer, item) < 0 : !nml_classic_push(classic, item)) {
        nml_cpu_relax();
    }
}

SPECIALISED uint64_t receive(bool tuned, struct numalens_ring_reader *reader, void *classic)
{
    uint64_t item;

    while ((item = tuned ? numalens_ring_pop(reader) : nml_classic_pop(classic)) == 0) {
        nml_cpu_relax();
    }
    return item;
}

static bool must_stop(struct pipeline *pipeline)
{
    const int rc = nml_limits_check(pipeline->run->limits, nml_now_ns());

    if (rc < 0) {
        pipeline->cut_short = rc;
    }
    return rc < 0;
}

SPECIALISED void produce(struct pipeline *pipeline, bool tuned, size_t steps)
{
    const uint64_t items = pipeline->run->items;
    const uint64_t stretch = STEPS_PER_STRETCH / (steps + 1) + 1;
    struct numalens_ring_writer writer = pipeline->writers[1];
    void *out = pipeline->run->storage[1];
    uint64_t state = 3;

    for (uint64_t item = 1; item <= items && !must_stop(pipeline);) {
        for (const uint64_t last = NML_MIN(item + stretch, items); item <= last; item++) {
            state = nml_do_work(state, steps);
            send(tuned, &writer, out, item);
        }
    }
    send(tuned, &writer, out, LAST_ITEM);
}

SPECIALISED void consume(struct pipeline *pipeline, int stage, bool tuned, bool last, size_t steps)
{
    const uint64_t stretch = STEPS_PER_STRETCH / (steps + 1) + 1;
    struct numalens_ring_reader reader = pipeline->readers[stage];
    struct numalens_ring_writer writer = pipeline->writers[last ? stage : stage + 1];
    void *in = pipeline->run->storage[stage];
    void *out = pipeline->run->storage[last ? stage : stage + 1];
    uint64_t state = 3;
    uint64_t sum = 0;
    uint64_t count = 0;

    for (uint64_t item, next_check = stretch; (item = receive(tuned, &reader, in)) != LAST_ITEM;
         count++) {
        state = nml_do_work(state, steps);
        sum += item;
        if (!last) {
            send(tuned, &writer, out, item);
        }
        /* A full ring of slow items would take long to drain. */
        if (steps > 0 && count == next_check) {
            steps = must_stop(pipeline) ? 0 : steps;
            next_check += stretch;
        }
    }
    if (last) {
        pipeline->sum = sum;
        pipeline->received = count;
    } else {
        send(tuned, &writer, out, LAST_ITEM);
    }
}

SPECIALISED void run_role(struct pipeline *pipeline, int stage, bool tuned, size_t steps)
{
    if (stage == 0) {
        produce(pipeline, tuned, steps);
    } else if (stage + 1 < pipeline->run->stages->count) {
        consume(pipeline, stage, tuned, false, steps);
    } else {
        consume(pipeline, stage, tuned, true, steps);
    }
}

static void run_stage(void *state, size_t thread)
{
    struct pipeline *pipeline = state;
    struct nml_pipeline_run *run = pipeline->run;
    const int stage = pipeline->stage_of_thread[thread];
    const struct nml_stopwatch watch = nml_stopwatch_start();
    int64_t elapsed_ns;
    bool clean;

    if (run->ring == NML_RING_CLASSIC) {
        run_role(pipeline, stage, false, run->work_steps);
    } else if (run->work_steps > 0) {
        run_role(pipeline, stage, true, run->work_steps);
    } else {
        run_role(pipeline, stage, true, 0);
    }
    elapsed_ns = nml_stopwatch_read(watch, &clean);
    if (!clean) {
        pipeline->disturbed = true;
    }
    if (stage == 0) {
        pipeline->start_ns = watch.start_ns;
    } else if (stage + 1 == run->stages->count) {
        pipeline->end_ns = watch.start_ns + elapsed_ns;
    }
}

int nml_run_pipeline(struct nml_pipeline_run *run, struct nml_error *error)
{
    const struct nml_stages *stages = run->stages;
    const uint64_t n = run->items;
    /* Halved first, so that it wraps just as the sum does. */
    const uint64_t expected = n % 2 ? (n + 1) / 2 * n : n / 2 * (n + 1);
    struct pipeline pipeline = {.run = run};
    struct nml_idset cpus = {0};
    int rc;

    for (int stage = 0; stage < stages->count; stage++) {
        int thread = 0;

        for (int other = 0; other < stages->count; other++) {
            thread += stages->cpus[other] < stages->cpus[stage];
        }
        pipeline.stage_of_thread[thread] = stage;
        nml_idset_add(&cpus, stages->cpus[stage]);
        /* This zeroes the classic ring's counters too. */
        if (stage > 0) {
            numalens_ring_init(run->storage[stage], NML_RING_BYTES, &pipeline.writers[stage],
                               &pipeline.readers[stage]);
        }
    }
    rc = nml_team_run(&cpus, run_stage, &pipeline, error);
    if (rc < 0 || pipeline.cut_short < 0) {
        return rc < 0 ? rc : pipeline.cut_short;
    }
    run->elapsed_ns = NML_MAX(pipeline.end_ns - pipeline.start_ns, 1);
    run->clean = !pipeline.disturbed;
    return pipeline.sum == expected && pipeline.received == n
               ? 0
               : NML_FAIL(error, -EIO,
                          "the queue between CPUs %s lost or changed items; check the memory, and "
                          "report this",
                          nml_idset_phrase(&cpus).text);
}
