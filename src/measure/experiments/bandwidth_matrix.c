/* Bandwidth from the cores of each node to the memory of each node. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/runner/calibrate.h"
#include "measure/runner/matrix.h"
#include "measure/runner/sampler.h"

static const struct nml_sampling sampling = {3 * NML_MS, 50 * NML_MS};

static int prepare(void *state, struct nml_runner *runner, const struct nml_buffer *buffer)
{
    const struct nml_setup_job filling = nml_traffic_filling(&buffer->mapping);

    (void)state;
    return nml_runner_work(runner, &buffer->setup_cpus, &filling);
}

static int measure(void *state, struct nml_runner *runner, const struct nml_buffer *buffer,
                   const struct nml_idset *cpus, struct nml_point *point)
{
    struct nml_tuning *tuning = state;
    struct nml_traffic_source source = {.traffic = runner->request->traffic};
    const size_t used_bytes = nml_buffer_used_bytes(runner, buffer, cpus, source.traffic);
    int rc = nml_buffer_share(runner, buffer, used_bytes, cpus, cpus, &source);

    /* A small --size is meant to measure a cache. MLC's stores stay as they are. */
    source.may_fit_cache = runner->request->size_bytes > 0 && runner->request->thread_bytes <= 0 &&
                           nml_buffer_is_undersized(runner, used_bytes, cpus);
    rc = rc < 0 ? rc : nml_buffer_flush(runner, buffer);
    /* Calibrate only on the first cell: cells are comparable only if they use the same kernel. */
    if (rc == 0 && !tuning->kernels) {
        rc = nml_calibrate(runner, cpus, &source, nml_runner_time_left_ns(runner) / 3);
        rc = rc < 0 ? rc : nml_record_tuning(runner, &source);
        *tuning = source.tuning;
    }
    if (rc == 0) {
        const struct nml_workload workload = nml_traffic_workload(&source);

        nml_traffic_tune(&source, *tuning);
        rc = nml_sample_point(runner, cpus, &workload, &sampling, point);
    }
    nml_traffic_close(&source);
    return rc;
}

nml_experiment nml_measure_bandwidth_matrix;

int nml_measure_bandwidth_matrix(struct nml_runner *runner)
{
    struct nml_tuning tuning = {0};
    const struct nml_matrix_experiment experiment = {NML_BANDWIDTH_MATRIX, runner->request->threads,
                                                     prepare, measure, &tuning};
    const int rc = nml_runner_may_saturate(runner);

    return rc < 0 ? rc : nml_run_matrix(runner, &experiment);
}
