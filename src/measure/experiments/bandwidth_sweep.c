/* Bandwidth against the size of the working set, from L1 to memory. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/runner/calibrate.h"
#include "measure/runner/sweep_sizes.h"

#define LEAST_BYTES_PER_THREAD (8 * NML_KIB)

static const struct nml_sampling sampling = {NML_MS, 12 * NML_MS};

struct sweep {
    struct nml_runner *runner;
    struct nml_home home;
    struct nml_idset cpus;
    struct nml_buffer buffer;
};

static int measure_size(void *state, int64_t size_bytes)
{
    struct sweep *sweep = state;
    struct nml_runner *runner = sweep->runner;
    struct nml_traffic_source source = {
        .traffic = runner->request->traffic,
        .may_fit_cache = nml_buffer_is_undersized(runner, (size_t)size_bytes, &sweep->cpus),
    };
    struct nml_point point;
    int rc = nml_buffer_share(runner, &sweep->buffer, (size_t)size_bytes, &sweep->cpus,
                              &sweep->cpus, &source);

    rc = rc < 0 ? rc : nml_calibrate_and_sample(runner, &sweep->cpus, &source, &sampling, &point);
    nml_traffic_close(&source);
    if (rc < 0) {
        return rc;
    }
    point.cpu_node = sweep->home.cpu_node;
    nml_buffer_mark(runner, &sweep->buffer, &sweep->cpus, &point);
    /* A sweep measures the caches on purpose, so no size is too small. */
    point.size_bytes = size_bytes;
    point.undersized = false;
    return nml_runner_add_point(runner, &point, &sweep->cpus);
}

nml_experiment nml_measure_bandwidth_sweep;

int nml_measure_bandwidth_sweep(struct nml_runner *runner)
{
    const int threads = NML_MAX(runner->request->threads, 1);
    struct sweep sweep = {.runner = runner,
                          .home = nml_scope_home(runner->machine, &runner->scope)};
    struct nml_sweep_sizes sizes;
    struct nml_setup_job filling;
    int rc = nml_runner_may_saturate(runner);

    rc = rc < 0 ? rc
                : nml_check_threads(&sweep.home.cpus, sweep.home.cpu_node, threads, runner->error);
    rc = rc < 0 ? rc
                : nml_pick_cpus(runner->machine, &sweep.home.cpus, &runner->occupied, threads,
                                &sweep.cpus);
    if (rc < 0) {
        return rc;
    }
    sizes = nml_sweep_sizes_of(runner, &sweep.cpus, threads * LEAST_BYTES_PER_THREAD, false);
    nml_runner_begin(runner, NML_BANDWIDTH_SWEEP, nml_sweep_sizes_count(&sizes));
    runner->measurement.conditions.traffic = runner->request->traffic;
    rc = nml_buffer_open(runner, sweep.home.memory_node, sizes.top_bytes, &sweep.buffer);
    filling = nml_traffic_filling(&sweep.buffer.mapping);
    rc = rc < 0 ? rc : nml_runner_work(runner, &sweep.buffer.setup_cpus, &filling);
    rc = rc < 0 ? rc : nml_buffer_flush(runner, &sweep.buffer);
    rc =
        rc < 0 ? rc : nml_sweep_sizes_for_each(runner, &sizes, &sweep.buffer, measure_size, &sweep);
    nml_buffer_close(runner, &sweep.buffer);
    return nml_runner_finish(runner, rc);
}
