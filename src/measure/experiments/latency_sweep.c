/* Latency against the size of the working set, on one CPU, from L1 to memory. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/kernels/scalar.h"
#include "measure/probes/chain.h"
#include "measure/runner/buffer.h"
#include "measure/runner/sampler.h"
#include "measure/runner/sweep_sizes.h"
#include "model/host/topology.h"

#define ADDITIONS_PER_EFFORT ((size_t)16 * NML_UNROLL)

static const struct nml_sampling sampling = {NML_MS / 2, 3 * NML_MS};

struct sweep {
    struct nml_runner *runner;
    struct nml_idset cpus;
    struct nml_home home;
    struct nml_buffer buffer;
    size_t linked_bytes;
};

static uint64_t count_cycles(void *state, size_t thread, size_t effort)
{
    (void)state;
    (void)thread;
    return nml_add_serially(1, effort * ADDITIONS_PER_EFFORT);
}

/* The core's actual clock rate, which neither the TSC nor cpufreq reports. */
static int measure_clock(struct sweep *sweep)
{
    const struct nml_workload counting = {.step = count_cycles, .unit = NML_WORK_CYCLES};
    struct nml_point point;
    const int rc = nml_sample_point(sweep->runner, &sweep->cpus, &counting, &sampling, &point);

    if (rc == 0 && !point.disturbed) {
        sweep->runner->measurement.conditions.clock_ghz = point.value;
    }
    return rc;
}

/* An adaptive cache keeps a line only once it is used again. Far beyond, it keeps next to none. */
static int count_laps(const struct sweep *sweep, int64_t size_bytes)
{
    return (size_bytes <= nml_cache_bytes(sweep->runner->machine, &sweep->cpus)) +
           nml_buffer_is_undersized(sweep->runner, (size_t)size_bytes, &sweep->cpus);
}

static int measure_size(void *state, int64_t size_bytes)
{
    struct sweep *sweep = state;
    struct nml_runner *runner = sweep->runner;
    struct nml_chain chain = nml_chain_describe(sweep->buffer.mapping.data, (size_t)size_bytes,
                                                runner->request->pattern);
    const struct nml_setup_job linking = nml_chain_linking(&chain);
    const struct nml_setup_job warming = nml_chain_warming(&chain);
    const struct nml_workload chasing = nml_chain_chasing(&chain, &sweep->buffer.mapping);
    struct nml_point point;
    int rc;

    chain.linked_bytes = sweep->linked_bytes;
    sweep->linked_bytes = chain.size_bytes;
    /* On the measuring CPU itself, or another core's cache would hold the lines. */
    rc = nml_runner_work(runner, &sweep->cpus, &linking);
    nml_chain_record(&chain, &runner->measurement.conditions);
    /* Or the caches would favour the lines of the smaller sizes, where the chase begins. */
    rc = rc < 0 ? rc : nml_buffer_flush_head(runner, &sweep->buffer, chain.size_bytes);
    for (int lap = count_laps(sweep, size_bytes); rc == 0 && lap > 0; lap--) {
        rc = nml_runner_work(runner, &sweep->cpus, &warming);
    }
    rc = rc < 0 ? rc : nml_sample_point(runner, &sweep->cpus, &chasing, &sampling, &point);
    if (rc < 0) {
        return rc;
    }
    point.cpu_node = sweep->home.cpu_node;
    point.memory_node = sweep->home.memory_node;
    point.size_bytes = size_bytes;
    point.threads = 1;
    point.disturbed = point.disturbed || nml_buffer_has_moved(runner, &sweep->buffer);
    return nml_runner_add_point(runner, &point, &sweep->cpus);
}

nml_experiment nml_measure_latency_sweep;

int nml_measure_latency_sweep(struct nml_runner *runner)
{
    struct sweep sweep = {.runner = runner,
                          .home = nml_scope_home(runner->machine, &runner->scope)};
    struct nml_sweep_sizes sizes;
    int rc = nml_pick_cpus(runner->machine, &sweep.home.cpus, &runner->occupied, 1, &sweep.cpus);

    if (rc < 0) {
        return rc;
    }
    sizes = nml_sweep_sizes_of(runner, &sweep.cpus, NML_SMALLEST_BUFFER_BYTES, true);
    nml_runner_begin(runner, NML_LATENCY_SWEEP, nml_sweep_sizes_count(&sizes));
    rc = nml_buffer_open(runner, sweep.home.memory_node, sizes.top_bytes, &sweep.buffer);
    if (rc == 0 && nml_addition_takes_one_cycle()) {
        rc = measure_clock(&sweep);
    }
    rc =
        rc < 0 ? rc : nml_sweep_sizes_for_each(runner, &sizes, &sweep.buffer, measure_size, &sweep);
    nml_buffer_close(runner, &sweep.buffer);
    return nml_runner_finish(runner, rc);
}
