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

/* A refresh adds half as much again or more, and an interrupt far more. */
#define USUAL_RATIO 1.25

struct survey {
    struct nml_runner *runner;
    struct nml_buffer buffer;
    struct nml_idset cpus;
    struct nml_timings timings;
    /* By round, then by line. */
    double *ns;
    size_t rounds;
};

/* Rounds come one after another, so that a refresh or an interrupt hits a line in only a few. */
static int take_rounds(struct survey *survey)
{
    struct nml_runner *runner = survey->runner;
    struct nml_conditions *conditions = &runner->measurement.conditions;
    double steps_ns[MOST_ROUNDS];
    int rc = 0;

    while (rc == 0 && survey->rounds < MOST_ROUNDS && (rc = nml_runner_check(runner)) == 0) {
        survey->timings.ns = survey->ns + survey->rounds * survey->timings.count;
        rc = runner->backend->time_lines(runner->backend, nml_idset_first(&survey->cpus),
                                         &survey->timings, runner->error);
        steps_ns[survey->rounds] = survey->timings.timer_step_ns;
        survey->rounds += rc == 0;
    }
    if (survey->rounds > 0) {
        conditions->timer_cost_ns = nml_round_figure(survey->timings.timer_cost_ns);
        conditions->timer_step_ns =
            nml_round_figure(nml_summarize(steps_ns, survey->rounds).median);
    }
    return rc == -ETIME && survey->rounds > 0 ? 0 : rc;
}

/* The mean of a line's usual times: unlike their median, it sees between the timer's steps. */
static double latency_of_line(const struct survey *survey, size_t line)
{
    double times[MOST_ROUNDS];
    double most_ns;
    double sum = 0;
    size_t count = 0;

    for (size_t round = 0; round < survey->rounds; round++) {
        times[round] = fmax(survey->ns[round * survey->timings.count + line], 0);
    }
    most_ns = USUAL_RATIO * nml_summarize(times, survey->rounds).median +
              survey->runner->measurement.conditions.timer_step_ns;
    for (; count < survey->rounds && times[count] <= most_ns; count++) {
        sum += times[count];
    }
    return sum / (double)NML_MAX(count, 1);
}

static int add_percentiles(struct survey *survey, const struct nml_home *home)
{
    struct nml_runner *runner = survey->runner;
    const size_t lines = survey->timings.count;
    int rc = 0;

    /* The first round's row is free as soon as each line of it has been read. */
    for (size_t line = 0; line < lines; line++) {
        survey->ns[line] = latency_of_line(survey, line);
    }
    nml_sort_values(survey->ns, lines);
    if (nml_quantile(survey->ns, lines, 0.01) <= 0) {
        return NML_FAIL(runner->error, -ENOTSUP,
                        "the timer is too coarse to time one load (it moves in steps of %.0f ns); "
                        "use the matrix, or --by-cpu",
                        runner->measurement.conditions.timer_step_ns);
    }
    for (int percentile = 1; rc == 0 && percentile <= PERCENTILES; percentile++) {
        struct nml_point point;

        nml_record_init(&nml_point_schema, &point);
        point.cpu_node = home->cpu_node;
        point.memory_node = home->memory_node;
        point.percentile = percentile;
        point.value = nml_round_figure(nml_quantile(survey->ns, lines, percentile / 100.0));
        point.samples = (int)lines;
        point.disturbed = survey->rounds < LEAST_ROUNDS;
        rc = nml_runner_add_point(runner, &point, &survey->cpus);
    }
    if (rc == 0 && runner->measurement.conditions.timer_step_ns > NML_COARSEST_TIMER_NS) {
        rc =
            nml_snapshot_warn(runner->snapshot,
                              "the timer is too coarse to tell modes of latency apart: it moves in "
                              "steps of %.0f ns",
                              runner->measurement.conditions.timer_step_ns);
    }
    return rc;
}

nml_experiment nml_measure_latency_distribution;

int nml_measure_latency_distribution(struct nml_runner *runner)
{
    const struct nml_home home = nml_scope_home(runner->machine, &runner->scope);
    struct survey survey = {.runner = runner};
    int rc = nml_runner_needs_flush(runner);

    rc = rc < 0 ? rc
                : nml_pick_cpus(runner->machine, &home.cpus, &runner->occupied, 1, &survey.cpus);
    if (rc < 0) {
        return rc;
    }
    nml_runner_begin(runner, NML_LATENCY_DISTRIBUTION, PERCENTILES);
    rc = nml_buffer_open(runner, home.memory_node, nml_buffer_wanted_bytes(runner, &survey.cpus),
                         &survey.buffer);
    if (rc == 0) {
        survey.timings = (struct nml_timings){
            .buffer = &survey.buffer.mapping,
            .count = NML_MIN(survey.buffer.mapping.size_bytes / BYTES_PER_LINE, MOST_LINES)};
        survey.ns = calloc(MOST_ROUNDS * survey.timings.count, sizeof(*survey.ns));
        rc = survey.ns ? take_rounds(&survey) : -ENOMEM;
    }
    if (rc == 0) {
        rc = add_percentiles(&survey, &home);
    }
    free(survey.ns);
    nml_buffer_close(runner, &survey.buffer);
    return nml_runner_finish(runner, rc);
}
