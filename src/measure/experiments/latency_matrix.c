/* Idle latency from one CPU of each node to the memory of each node. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/probes/chain.h"
#include "measure/runner/matrix.h"
#include "measure/runner/sampler.h"

/* A window this short fits in one time slice, so even a shared CPU yields clean samples. */
static const struct nml_sampling sampling = {NML_MS, 25 * NML_MS};

/* After this share of a lap, the chain nears lines that were prefetched for other cells. */
#define FRESH_SHARE 0.25

struct chase {
    struct nml_chain chain;
    /* How many more loads will find their line in no cache. */
    double fresh_loads;
};

static int prepare(void *state, struct nml_runner *runner, const struct nml_buffer *buffer)
{
    struct chase *chase = state;
    struct nml_setup_job linking;

    *chase = (struct chase){nml_chain_as_requested(&buffer->mapping, runner->request), 0};
    nml_chain_record(&chase->chain, &runner->measurement.conditions);
    linking = nml_chain_linking(&chase->chain);
    return nml_runner_work(runner, &buffer->setup_cpus, &linking);
}

static int measure(void *state, struct nml_runner *runner, const struct nml_buffer *buffer,
                   const struct nml_idset *cpus, struct nml_point *point)
{
    struct chase *chase = state;
    const struct nml_workload chasing = nml_chain_chasing(&chase->chain, &buffer->mapping);
    const struct nml_setup_job warming = nml_chain_warming(&chase->chain);
    /* A buffer that fits in the caches is meant to measure them, so it is loaded first. */
    const bool cached = nml_buffer_is_undersized(runner, buffer->mapping.size_bytes, cpus);
    int64_t start_ns;
    int rc = 0;

    if (cached || chase->fresh_loads <= 0) {
        rc = nml_buffer_flush(runner, buffer);
        chase->fresh_loads =
            FRESH_SHARE * (double)chase->chain.size_bytes / (double)chase->chain.stride_bytes;
    }
    rc = rc < 0 || !cached ? rc : nml_runner_work(runner, cpus, &warming);
    start_ns = nml_runner_now_ns(runner);
    rc = rc < 0 ? rc : nml_sample_point(runner, cpus, &chasing, &sampling, point);
    if (rc == 0) {
        chase->fresh_loads -= (double)(nml_runner_now_ns(runner) - start_ns) / point->value;
    }
    return rc;
}

nml_experiment nml_measure_latency_matrix;

int nml_measure_latency_matrix(struct nml_runner *runner)
{
    struct chase chase;
    const struct nml_matrix_experiment experiment = {NML_LATENCY_MATRIX, 1, prepare, measure,
                                                     &chase};

    return nml_run_matrix(runner, &experiment);
}
