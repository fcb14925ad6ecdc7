/* Latency line by line, which shows the near and far memory that an average hides. */
#include "measure/experiments.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/analyze.h"
#include "base/stats.h"
#include "measure/runner/buffer.h"

#define MOST_LINES 8192
#define BYTES_PER_LINE 4096
#define MOST_ROUNDS 15
#define LEAST_ROUNDS 5
#define PERCENTILES 99

/* A DRAM refresh adds 50 % or more to a load, and an interrupt far more. */
#define OUTLIER_RATIO 1.25

struct experiment {
    struct nml_runner *runner;
    struct nml_buffer buffer;
    struct nml_idset cpus;
    struct nml_timings timings;
    /* By round, then by line. */
    double *ns;
    size_t rounds;
};

/* Each round times every line once, so a refresh or interrupt hits a line in few rounds. */
static int take_rounds(struct experiment *experiment)
{
    struct nml_runner *runner = experiment->runner;
    struct nml_conditions *conditions = &runner->measurement.conditions;
    double steps_ns[MOST_ROUNDS];
    int rc = 0;

    while (rc == 0 && experiment->rounds < MOST_ROUNDS && (rc = nml_runner_check(runner)) == 0) {
        experiment->timings.ns = experiment->ns + experiment->rounds * experiment->timings.count;
        rc = runner->backend->time_lines(runner->backend, nml_idset_first(&experiment->cpus),
                                         &experiment->timings, runner->error);
        steps_ns[experiment->rounds] = experiment->timings.timer_step_ns;
        experiment->rounds += rc == 0;
    }
    if (experiment->rounds > 0) {
        conditions->timer_cost_ns = nml_round_figure(experiment->timings.timer_cost_ns);
        conditions->timer_step_ns =
            nml_round_figure(nml_summarize(steps_ns, experiment->rounds).median);
    }
    return rc == -ETIME && experiment->rounds > 0 ? 0 : rc;
}

/* The mean of a line's times, less outliers. Unlike a median, it is finer than the timer. */
static double latency_of_line(const struct experiment *experiment, size_t line)
{
    double times[MOST_ROUNDS];
    double most_ns;
    double sum = 0;
    size_t count = 0;

    for (size_t round = 0; round < experiment->rounds; round++) {
        times[round] = fmax(experiment->ns[round * experiment->timings.count + line], 0);
    }
    most_ns = OUTLIER_RATIO * nml_summarize(times, experiment->rounds).median +
              experiment->runner->measurement.conditions.timer_step_ns;
    for (; count < experiment->rounds && times[count] <= most_ns; count++) {
        sum += times[count];
    }
    return sum / (double)NML_MAX(count, 1);
}

static int add_percentiles(struct experiment *experiment, const struct nml_home *home)
{
    struct nml_runner *runner = experiment->runner;
    const size_t lines = experiment->timings.count;
    int rc = 0;

    /* Reuse the first round's row: each entry is read before it is overwritten. */
    for (size_t line = 0; line < lines; line++) {
        experiment->ns[line] = latency_of_line(experiment, line);
    }
    nml_sort_values(experiment->ns, lines);
    if (nml_quantile(experiment->ns, lines, 0.01) <= 0) {
        return NML_FAIL(runner->error, -ENOTSUP,
                        "the timer is too coarse to time a single load (its resolution is %.0f "
                        "ns); use 'numalens latency' or 'numalens latency --by-cpu' instead",
                        runner->measurement.conditions.timer_step_ns);
    }
    for (int percentile = 1; rc == 0 && percentile <= PERCENTILES; percentile++) {
        struct nml_point point;

        nml_record_init(&nml_point_schema, &point);
        point.cpu_node = home->cpu_node;
        point.memory_node = home->memory_node;
        point.percentile = percentile;
        point.value = nml_round_figure(nml_quantile(experiment->ns, lines, percentile / 100.0));
        point.samples = (int)lines;
        point.disturbed = experiment->rounds < LEAST_ROUNDS;
        rc = nml_runner_add_point(runner, &point, &experiment->cpus);
    }
    if (rc == 0 && runner->measurement.conditions.timer_step_ns > NML_COARSEST_TIMER_NS) {
        rc = nml_snapshot_warn(runner->snapshot,
                               "the timer is too coarse to find peaks in the latency distribution "
                               "(its resolution is %.0f ns)",
                               runner->measurement.conditions.timer_step_ns);
    }
    return rc;
}

nml_experiment nml_measure_latency_distribution;

int nml_measure_latency_distribution(struct nml_runner *runner)
{
    const struct nml_home home = nml_scope_home(runner->machine, &runner->scope);
    struct experiment experiment = {.runner = runner};
    int rc = nml_runner_needs_flush(runner);

    rc = rc < 0
             ? rc
             : nml_pick_cpus(runner->machine, &home.cpus, &runner->occupied, 1, &experiment.cpus);
    if (rc < 0) {
        return rc;
    }
    nml_runner_begin(runner, NML_LATENCY_DISTRIBUTION, PERCENTILES);
    rc = nml_buffer_open(runner, home.memory_node,
                         nml_buffer_wanted_bytes(runner, &experiment.cpus), &experiment.buffer);
    if (rc == 0) {
        experiment.timings = (struct nml_timings){
            .buffer = &experiment.buffer.mapping,
            .count = NML_MIN(experiment.buffer.mapping.size_bytes / BYTES_PER_LINE, MOST_LINES)};
        experiment.ns = calloc(MOST_ROUNDS * experiment.timings.count, sizeof(*experiment.ns));
        rc = experiment.ns ? take_rounds(&experiment) : -ENOMEM;
    }
    if (rc == 0) {
        rc = add_percentiles(&experiment, &home);
    }
    free(experiment.ns);
    nml_buffer_close(runner, &experiment.buffer);
    return nml_runner_finish(runner, rc);
}
