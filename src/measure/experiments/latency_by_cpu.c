/*
 * One buffer, left in place and read from CPU after CPU. Where the kernel hides nodes, a buffer is
 * scattered over them and reads flat; so each physically contiguous chunk is timed by itself, and
 * only the chunks that behave alike, and are therefore in one place, make the figure.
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

/* Two chunks are in one place if, on average over the CPUs, their latencies differ by less. */
#define ALIKE_LOG_RATIO 0.06
#define LEAST_HUGE_SHARE 0.9

struct row {
    int cpu;
    /* The best of the rounds, since noise only ever adds; NaN if none was clean. */
    double ns[CHUNKS];
};

struct survey {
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

static int survey_cpu(struct survey *survey, int cpu, int cpus_left)
{
    struct nml_runner *runner = survey->runner;
    const int64_t end_ns = nml_runner_now_ns(runner) + nml_runner_time_left_ns(runner) / cpus_left;
    struct row row = {.cpu = cpu};
    struct row *slot;

    for (int round = 0; round < MOST_ROUNDS && (round == 0 || nml_runner_now_ns(runner) < end_ns);
         round++) {
        double ns[CHUNKS];
        struct nml_timings timings = {.buffer = &survey->buffer.mapping, .count = CHUNKS, .ns = ns};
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
    slot = NML_LIST_ADD(&survey->rows);
    if (slot) {
        *slot = row;
    }
    return slot ? 0 : -ENOMEM;
}

static bool are_alike(const struct survey *survey, size_t a, size_t b)
{
    double sum = 0;
    int count = 0;

    NML_FOR_EACH (row, survey->rows) {
        const double difference = fabs(log(row->ns[a] / row->ns[b]));

        sum += isnan(difference) ? 0 : difference;
        count += !isnan(difference);
    }
    return count > 0 && sum <= ALIKE_LOG_RATIO * count;
}

/* The chunk that has the most others like it. */
static size_t find_typical_chunk(const struct survey *survey)
{
    size_t typical = 0;
    int most = 0;

    for (size_t a = 0; a < CHUNKS; a++) {
        int count = 0;

        for (size_t b = 0; b < CHUNKS; b++) {
            count += are_alike(survey, a, b);
        }
        typical = count > most ? a : typical;
        most = NML_MAX(most, count);
    }
    return typical;
}

static int add_points(const struct survey *survey)
{
    const size_t typical = find_typical_chunk(survey);
    bool alike[CHUNKS];
    int rc = 0;

    for (size_t i = 0; i < CHUNKS; i++) {
        alike[i] = are_alike(survey, typical, i);
    }
    NML_FOR_EACH (row, survey->rows) {
        double ns[CHUNKS];
        size_t wanted = 0;
        size_t clean;
        struct nml_point point;

        for (size_t i = 0; i < CHUNKS; i++) {
            ns[wanted] = row->ns[i];
            wanted += alike[i];
        }
        clean = nml_keep_clean(ns, wanted);
        if (rc == 0 && clean == 0) {
            nml_error_set(survey->runner->error, "CPU %d was never free for long enough", row->cpu);
        } else if (rc == 0) {
            nml_point_of_samples(ns, clean, &point);
            point.cpu = row->cpu;
            point.memory_node = survey->buffer.mapping.node;
            point.dropped_samples = (int)(wanted - clean);
            point.disturbed = 2 * clean < wanted || clean < 2;
            rc = nml_runner_add_point(survey->runner, &point, NULL);
        }
    }
    return rc == 0 && survey->runner->points_done == 0 ? -EBUSY : rc;
}

static int prepare(struct survey *survey)
{
    struct nml_runner *runner = survey->runner;
    const struct nml_mapping *mapping = &survey->buffer.mapping;
    const struct nml_setup_job linking = {link_chunk, mapping, CHUNKS * NML_CHUNK_BYTES};
    int rc =
        nml_buffer_open_fixed(runner, nml_scope_home(runner->machine, &runner->scope).memory_node,
                              linking.size_bytes, &survey->buffer);

    runner->measurement.conditions.pattern = NML_PATTERN_WINDOWED;
    if (rc == 0 && runner->measurement.conditions.huge_page_share < LEAST_HUGE_SHARE) {
        rc = nml_snapshot_warn(runner->snapshot,
                               "without huge pages a chunk may be scattered over hidden nodes, so "
                               "a flat latency by CPU proves nothing");
    }
    return rc < 0 ? rc : nml_runner_work(runner, &survey->buffer.crew, &linking);
}

nml_experiment nml_measure_latency_by_cpu;

int nml_measure_latency_by_cpu(struct nml_runner *runner)
{
    struct survey survey = {.runner = runner};
    struct nml_idset cpus;
    int rc = nml_runner_needs_flush(runner);

    rc = rc < 0 ? rc : choose_cpus(runner, &cpus);
    if (rc < 0) {
        return rc;
    }
    nml_runner_begin(runner, NML_LATENCY_BY_CPU, nml_idset_count(&cpus));
    rc = prepare(&survey);
    NML_FOR_EACH_ID (cpu, &cpus) {
        rc =
            rc < 0 ? rc : survey_cpu(&survey, cpu, runner->points_planned - (int)survey.rows.count);
    }
    if (survey.rows.count > 0) {
        const int added = add_points(&survey);

        rc = rc < 0 ? rc : added;
    }
    nml_buffer_close(runner, &survey.buffer);
    free(survey.rows.items);
    return nml_runner_finish(runner, rc);
}
