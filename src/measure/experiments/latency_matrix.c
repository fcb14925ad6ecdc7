/* Idle latency from one CPU of each node to the memory of each node. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/probes/chain.h"
#include "measure/runner/matrix.h"
#include "measure/runner/sampler.h"

/* A window this short fits in one time slice, so even a shared CPU yields clean samples. */
static const struct nml_sampling sampling = {NML_MS, 150 * NML_MS, 300 * NML_MS};

static int prepare(void *state, struct nml_runner *runner, const struct nml_buffer *buffer)
{
    struct nml_chain *chain = state;
    struct nml_setup_job linking;

    *chain = nml_chain_as_requested(&buffer->mapping, runner->request);
    nml_chain_record(chain, &runner->measurement.conditions);
    linking = nml_chain_linking(chain);
    return nml_runner_work(runner, &buffer->setup_cpus, &linking);
}

static int measure(void *state, struct nml_runner *runner, const struct nml_buffer *buffer,
                   const struct nml_idset *cpus, struct nml_point *point)
{
    const struct nml_workload chasing = nml_chain_chasing(state, &buffer->mapping);
    const struct nml_setup_job warming = nml_chain_warming(state);
    /* A buffer that fits in the caches is meant to measure them, so load it first. */
    const int rc = nml_buffer_is_undersized(runner, buffer->mapping.size_bytes, cpus)
                       ? nml_runner_work(runner, cpus, &warming)
                       : 0;

    return rc < 0 ? rc : nml_sample_point(runner, cpus, &chasing, &sampling, point);
}

nml_experiment nml_measure_latency_matrix;

int nml_measure_latency_matrix(struct nml_runner *runner)
{
    struct nml_chain chain;
    const struct nml_matrix_experiment experiment = {NML_LATENCY_MATRIX, 1, prepare, measure,
                                                     &chain};

    return nml_run_matrix(runner, &experiment);
}
