/* Bandwidth from one thread to all, within one L3 group and across one node. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/runner/buffer.h"
#include "measure/runner/calibrate.h"

static const struct nml_sampling sampling = {3 * NML_MS, 36 * NML_MS};

struct series {
    enum nml_domain domain;
    struct nml_idset cpus;
    int most_threads;
};

/* Every count up to 8, then steps of about 25 %, and finally the maximum. */
static int next_count(int threads, int most)
{
    const int next = threads + (threads < 8 ? 1 : threads / 8 * 2);

    return threads < most ? NML_MIN(next, most) : INT_MAX;
}

static int plan_series(const struct nml_runner *runner, struct series *series, int *points)
{
    const int asked = runner->request->threads;
    struct nml_idset cores;
    const int rc = nml_pick_cpus(runner->machine, &series->cpus, &runner->occupied, asked, &cores);

    series->most_threads = rc < 0 ? 0 : nml_idset_count(&cores);
    for (int n = 1; n <= series->most_threads; n = next_count(n, series->most_threads)) {
        (*points)++;
    }
    return rc;
}

static int measure_count(struct nml_runner *runner, const struct nml_home *home,
                         const struct nml_buffer *buffer, const struct series *series, int threads)
{
    struct nml_traffic_source source = {.traffic = runner->request->traffic};
    struct nml_idset cpus;
    struct nml_point point;
    int rc = nml_pick_cpus(runner->machine, &series->cpus, &runner->occupied, threads, &cpus);

    rc = rc < 0 ? rc : nml_buffer_flush(runner, buffer);
    rc = rc < 0
             ? rc
             : nml_buffer_share(runner, buffer, buffer->mapping.size_bytes, &cpus, &cpus, &source);
    rc = rc < 0 ? rc : nml_calibrate_and_sample(runner, &cpus, &source, &sampling, &point);
    nml_traffic_close(&source);
    if (rc < 0) {
        return rc;
    }
    point.cpu_node = home->cpu_node;
    point.domain = series->domain;
    nml_buffer_mark(runner, buffer, &cpus, &point);
    return nml_runner_add_point(runner, &point, &cpus);
}

nml_experiment nml_measure_bandwidth_scaling;

int nml_measure_bandwidth_scaling(struct nml_runner *runner)
{
    const struct nml_home home = nml_scope_home(runner->machine, &runner->scope);
    struct series series[] = {
        {NML_DOMAIN_L3_GROUP,
         nml_neighbours_of(runner->machine, &home.cpus, nml_idset_first(&home.cpus)), 0},
        {NML_DOMAIN_NODE, home.cpus, 0},
    };
    /* If the node is a single L3 group, the two series are the same; skip the first. */
    const size_t first = nml_idset_equals(&series[0].cpus, &home.cpus);
    struct nml_buffer buffer;
    struct nml_setup_job filling;
    int points = 0;
    int rc = nml_runner_may_saturate(runner);

    rc = rc < 0 ? rc
                : nml_check_threads(&home.cpus, home.cpu_node, runner->request->threads,
                                    runner->error);
    for (size_t i = first; rc == 0 && i < NML_COUNT(series); i++) {
        rc = plan_series(runner, &series[i], &points);
    }
    if (rc < 0) {
        return rc;
    }
    nml_runner_begin(runner, NML_BANDWIDTH_SCALING, points);
    runner->measurement.conditions.traffic = runner->request->traffic;
    rc = nml_buffer_open(runner, home.memory_node, nml_buffer_wanted_bytes(runner, &home.cpus),
                         &buffer);
    filling = nml_traffic_filling(&buffer.mapping);
    rc = rc < 0 ? rc : nml_runner_work(runner, &buffer.setup_cpus, &filling);
    for (size_t i = first; i < NML_COUNT(series); i++) {
        const int most = series[i].most_threads;

        for (int threads = 1; rc == 0 && threads <= most; threads = next_count(threads, most)) {
            rc = measure_count(runner, &home, &buffer, &series[i], threads);
        }
    }
    nml_buffer_close(runner, &buffer);
    return nml_runner_finish(runner, rc);
}
