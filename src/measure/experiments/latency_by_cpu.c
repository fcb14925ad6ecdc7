/*
 * The latency of one buffer from each CPU in turn. If the kernel hides nodes, the buffer is
 * scattered over them and its average latency is the same from every CPU. So each physically
 * contiguous chunk is timed separately, and the result uses only chunks with similar latencies,
 * which must be on the same hidden node.
 */
#include "measure/experiments.h"

#include <math.h>
#include <stdlib.h>

#include "measure/kernels/scalar.h"
#include "measure/probes/chain.h"
#include "measure/runner/buffer.h"
#include "measure/runner/drift.h"
#include "measure/runner/sampler.h"
#include "model/host/topology.h"

#define CHUNKS 24
#define MOST_ROUNDS 3

/* Two chunks are on the same hidden node if their mean log ratio over the CPUs is below this. */
#define SIMILAR_LOG_RATIO 0.06
#define LEAST_HUGE_SHARE 0.9

struct row {
    int cpu;
    /* The best of the rounds, since noise only ever adds; NaN if none was clean. */
    double ns[CHUNKS];
};

struct experiment {
    struct nml_runner *runner;
    struct nml_buffer buffer;
    NML_LIST(struct row) rows;
};

static int choose_cpus(const struct nml_runner *runner, struct nml_idset *chosen)
{
    struct nml_idset left = runner->scope.cpus;

    *chosen = runner->request->cpus.unknown ? (struct nml_idset){0} : left;
    while (runner->request->cpus.unknown && !nml_idset_is_empty(&left)) {
        const struct nml_idset group =
            nml_neighbours_of(runner->machine, &left, nml_idset_first(&left));
        struct nml_idset one;

        if (nml_pick_cpus(runner->machine, &group, &runner->occupied, 1, &one) < 0) {
            return -ENOMEM;
        }
        *chosen = nml_idset_or(chosen, &one);
        left = nml_idset_minus(&left, &group);
    }
    return 0;
}

static void link_chunk(const void *state, size_t from_byte, size_t to_byte)
{
    const struct nml_mapping *buffer = state;
    const struct nml_chain chain =
        nml_chain_describe(buffer->data + from_byte, to_byte - from_byte, NML_PATTERN_WINDOWED);
    const struct nml_setup_job linking = nml_chain_linking(&chain);

    linking.run(linking.state, 0, linking.size_bytes);
}

static int measure_cpu(struct experiment *experiment, int cpu, int cpus_left)
{
    struct nml_runner *runner = experiment->runner;
    const int64_t end_ns = nml_runner_now_ns(runner) + nml_runner_time_left_ns(runner) / cpus_left;
    struct row row = {.cpu = cpu};
    struct row *slot;

    for (int round = 0; round < MOST_ROUNDS && (round == 0 || nml_runner_now_ns(runner) < end_ns);
         round++) {
        double ns[CHUNKS];
        struct nml_timings timings = {
            .buffer = &experiment->buffer.mapping, .count = CHUNKS, .ns = ns};
        int rc = nml_runner_check(runner);

        rc = rc < 0 ? rc
                    : runner->backend->time_chunks(runner->backend, cpu, &timings, runner->error);
        if (rc < 0) {
            return rc;
        }
        for (size_t i = 0; i < CHUNKS; i++) {
            row.ns[i] = round == 0 ? ns[i] : fmin(row.ns[i], ns[i]);
        }
    }
    slot = NML_LIST_ADD(&experiment->rows);
    if (slot) {
        *slot = row;
    }
    return slot ? 0 : -ENOMEM;
}

static bool are_similar(const struct experiment *experiment, size_t a, size_t b)
{
    double sum = 0;
    int count = 0;

    NML_FOR_EACH (row, experiment->rows) {
        const double difference = fabs(log(row->ns[a] / row->ns[b]));

        sum += isnan(difference) ? 0 : difference;
        count += !isnan(difference);
    }
    return count > 0 && sum <= SIMILAR_LOG_RATIO * count;
}

/* The chunk that is similar to the most other chunks. */
static size_t find_typical_chunk(const struct experiment *experiment)
{
    size_t typical = 0;
    int most = 0;

    for (size_t a = 0; a < CHUNKS; a++) {
        int count = 0;

        for (size_t b = 0; b < CHUNKS; b++) {
            count += are_similar(experiment, a, b);
        }
        typical = count > most ? a : typical;
        most = NML_MAX(most, count);
    }
    return typical;
}

static int add_points(const struct experiment *experiment)
{
    const size_t typical = find_typical_chunk(experiment);
    bool similar[CHUNKS];
    int rc = 0;

    for (size_t i = 0; i < CHUNKS; i++) {
        similar[i] = are_similar(experiment, typical, i);
    }
    NML_FOR_EACH (row, experiment->rows) {
        double ns[CHUNKS];
        size_t wanted = 0;
        size_t clean;
        struct nml_point point;

        for (size_t i = 0; i < CHUNKS; i++) {
            ns[wanted] = row->ns[i];
            wanted += similar[i];
        }
        clean = nml_keep_clean(ns, wanted);
        if (rc == 0 && clean == 0) {
            nml_error_set(experiment->runner->error,
                          "CPU %d was too busy to measure; try again when it is idle", row->cpu);
        } else if (rc == 0) {
            nml_point_of_samples(ns, clean, &point);
            point.cpu = row->cpu;
            point.memory_node = experiment->buffer.mapping.node;
            point.dropped_samples = (int)(wanted - clean);
            point.disturbed = 2 * clean < wanted || clean < 2;
            rc = nml_runner_add_point(experiment->runner, &point, NULL);
        }
    }
    return rc == 0 && experiment->runner->points_done == 0 ? -EBUSY : rc;
}

static int prepare(struct experiment *experiment)
{
    struct nml_runner *runner = experiment->runner;
    const struct nml_mapping *mapping = &experiment->buffer.mapping;
    const struct nml_setup_job linking = {link_chunk, mapping, CHUNKS * NML_CHUNK_BYTES};
    int rc =
        nml_buffer_open_fixed(runner, nml_scope_home(runner->machine, &runner->scope).memory_node,
                              linking.size_bytes, &experiment->buffer);

    runner->measurement.conditions.pattern = NML_PATTERN_WINDOWED;
    if (rc == 0 && runner->measurement.conditions.huge_page_share < LEAST_HUGE_SHARE) {
        rc = nml_snapshot_warn(runner->snapshot,
                               "the latency-by-CPU test got too few huge pages, so it may miss "
                               "hidden nodes: equal latency from all CPUs does not rule them out");
    }
    return rc < 0 ? rc : nml_runner_work(runner, &experiment->buffer.setup_cpus, &linking);
}

nml_experiment nml_measure_latency_by_cpu;

int nml_measure_latency_by_cpu(struct nml_runner *runner)
{
    struct experiment experiment = {.runner = runner};
    struct nml_idset cpus;
    int rc = nml_runner_needs_flush(runner);

    rc = rc < 0 ? rc : choose_cpus(runner, &cpus);
    if (rc < 0) {
        return rc;
    }
    nml_runner_begin(runner, NML_LATENCY_BY_CPU, nml_idset_count(&cpus));
    rc = prepare(&experiment);
    NML_FOR_EACH_ID (cpu, &cpus) {
        rc = rc < 0 ? rc
                    : measure_cpu(&experiment, cpu,
                                  runner->points_planned - (int)experiment.rows.count);
    }
    if (experiment.rows.count > 0) {
        const int added = add_points(&experiment);

        rc = rc < 0 ? rc : added;
    }
    nml_buffer_close(runner, &experiment.buffer);
    free(experiment.rows.items);
    return nml_runner_finish(runner, rc);
}
