/* Bandwidth from the cores of each node to the memory of each node. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/calibrate.h"
#include "measure/matrix.h"
#include "measure/sampler.h"

static const struct nml_sampling sampling = {5 * NML_MS, 200 * NML_MS, 400 * NML_MS};

static int prepare(void *state, struct nml_runner *runner, const struct nml_buffer *buffer)
{
    const struct nml_chore filling = nml_traffic_filling(&buffer->mapping);

    (void)state;
    return nml_runner_work(runner, &buffer->crew, &filling);
}

/* Once, on the first cell: with one method for all cells, they can be compared. */
static int calibrate(struct nml_runner *runner, const struct nml_idset *cpus,
                     struct nml_traffic_source *source, struct nml_tuning *tuning)
{
    struct nml_conditions *conditions = &runner->measurement.conditions;
    const int rc = nml_calibrate(runner, cpus, source, tuning);

    conditions->traffic = source->traffic;
    conditions->streams = (int)tuning->streams;
    conditions->prefetch_bytes = (int64_t)tuning->prefetch_bytes;
    return rc < 0 ? rc : nml_string_set(&conditions->kernel, tuning->kernels->name);
}

static int measure(void *state, struct nml_runner *runner, const struct nml_buffer *buffer,
                   const struct nml_idset *cpus, struct nml_point *point)
{
    const size_t threads = (size_t)nml_idset_count(cpus);
    struct nml_tuning *tuning = state;
    struct nml_traffic_source source = {0};
    int rc;

    if (buffer->mapping.size_bytes < threads * NML_LEAST_SLICE_BYTES) {
        return NML_FAIL(runner->error, -EINVAL,
                        "a buffer of %s is too small for %zu threads; give --size %zuK or more",
                        nml_size_phrase((int64_t)buffer->mapping.size_bytes).text, threads,
                        threads * NML_LEAST_SLICE_BYTES / NML_KIB);
    }
    rc = nml_traffic_open(&buffer->mapping, runner->request->traffic, threads, &source);
    if (rc == 0 && tuning->streams == 0) {
        rc = calibrate(runner, cpus, &source, tuning);
    }
    if (rc == 0) {
        const struct nml_workload workload = nml_traffic_workload(&source);

        nml_traffic_tune(&source, *tuning);
        rc = nml_sample_point(runner, cpus, &workload, &sampling, point);
    }
    nml_traffic_close(&source);
    return rc;
}

int nml_measure_bandwidth_matrix(struct nml_runner *runner)
{
    struct nml_tuning tuning = {0};
    const struct nml_matrix_experiment experiment = {NML_BANDWIDTH_MATRIX, runner->request->threads,
                                                     prepare, measure, &tuning};
    const int rc = nml_runner_may_saturate(runner);

    return rc < 0 ? rc : nml_run_matrix(runner, &experiment);
}
