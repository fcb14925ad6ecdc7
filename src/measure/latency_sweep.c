/* Latency against the size of the working set, on one CPU, from L1 to memory. */
#include "measure/experiments.h"

#include "analyze/plateaus.h"
#include "base/units.h"
#include "measure/buffer.h"
#include "measure/chain.h"
#include "measure/kernels/scalar.h"
#include "measure/sampler.h"
#include "model/topology.h"

#define ADDITIONS_PER_EFFORT ((size_t)16 * NML_UNROLL)

static const struct nml_sampling sampling = {NML_MS, 15 * NML_MS, 35 * NML_MS};

struct sweep {
    struct nml_runner *runner;
    struct nml_idset cpus;
    int cpu_node;
    int memory_node;
    struct nml_buffer buffer;
};

/* 4, 6, 8, 12, 16 KiB and so on, which hits every usual cache size; then the top itself. */
static int64_t next_size(int64_t size_bytes, int64_t top_bytes)
{
    const bool power_of_two = (size_bytes & (size_bytes - 1)) == 0;
    const int64_t next = size_bytes + size_bytes / (power_of_two ? 2 : 3);

    return size_bytes < top_bytes ? NML_MIN(next, top_bytes) : INT64_MAX;
}

static int count_sizes(int64_t top_bytes)
{
    int count = 0;

    for (int64_t size = NML_SMALLEST_BUFFER_BYTES; size <= top_bytes;
         size = next_size(size, top_bytes)) {
        count++;
    }
    return count;
}

/* The user's size, or the last rung below what a memory test would have. */
static int64_t choose_top_bytes(const struct sweep *sweep)
{
    const int64_t wanted_bytes = nml_buffer_wanted_bytes(sweep->runner, &sweep->cpus);
    int64_t rung = NML_SMALLEST_BUFFER_BYTES;

    while (next_size(rung, INT64_MAX) <= wanted_bytes) {
        rung = next_size(rung, INT64_MAX);
    }
    return sweep->runner->request->size_bytes > 0 ? wanted_bytes : rung;
}

/* A CPU with memory of its own, if the scope has one. */
static int choose_place(struct sweep *sweep)
{
    const struct nml_runner *runner = sweep->runner;
    const struct nml_scope *scope = &runner->scope;
    const struct nml_idset both = nml_idset_and(&scope->cpu_nodes, &scope->memory_nodes);
    struct nml_idset candidates;

    sweep->cpu_node = nml_idset_first(nml_idset_is_empty(&both) ? &scope->cpu_nodes : &both);
    sweep->memory_node = nml_nearest_node(runner->machine, sweep->cpu_node, &scope->memory_nodes);
    candidates = nml_cpus_on_node(runner->machine, &scope->cpus, sweep->cpu_node);
    return nml_pick_cpus(runner->machine, &candidates, &runner->occupied, 1, &sweep->cpus);
}

static uint64_t count_cycles(void *state, size_t thread, size_t effort)
{
    (void)state;
    (void)thread;
    return nml_add_serially(1, effort * ADDITIONS_PER_EFFORT);
}

/* The clock that the core really runs at, which neither the TSC nor cpufreq tells. */
static int measure_clock(struct sweep *sweep)
{
    const struct nml_workload counting = {count_cycles, NULL, NML_WORK_CYCLES, NULL};
    struct nml_point point;
    const int rc = nml_sample_point(sweep->runner, &sweep->cpus, &counting, &sampling, &point);

    if (rc == 0 && !point.disturbed) {
        sweep->runner->measurement.conditions.clock_ghz = point.value;
    }
    return rc;
}

static int measure_size(struct sweep *sweep, int64_t size_bytes)
{
    struct nml_runner *runner = sweep->runner;
    struct nml_chain chain = nml_chain_describe(sweep->buffer.mapping.data, (size_t)size_bytes,
                                                runner->request->pattern);
    const struct nml_chore linking = nml_chain_linking(&chain);
    const struct nml_chore warming = nml_chain_warming(&chain);
    const struct nml_workload chasing = nml_chain_chasing(&chain, &sweep->buffer.mapping);
    struct nml_point point;
    /* On the measuring CPU itself, or another core's cache would hold the lines. */
    int rc = nml_runner_work(runner, &sweep->cpus, &linking);

    nml_chain_record(&chain, &runner->measurement.conditions);
    rc = rc < 0 ? rc : nml_runner_work(runner, &sweep->cpus, &warming);
    rc = rc < 0 ? rc : nml_sample_point(runner, &sweep->cpus, &chasing, &sampling, &point);
    if (rc < 0) {
        return rc;
    }
    point.cpu_node = sweep->cpu_node;
    point.memory_node = sweep->memory_node;
    point.size_bytes = size_bytes;
    point.threads = 1;
    point.disturbed = point.disturbed || nml_buffer_has_moved(runner, &sweep->buffer);
    return nml_runner_add_point(runner, &point, &sweep->cpus);
}

static int measure_sizes(struct sweep *sweep, int64_t top_bytes)
{
    const int64_t reach_bytes = (int64_t)sweep->buffer.mapping.size_bytes;
    int rc = nml_buffer_flush(sweep->runner, &sweep->buffer);

    if (rc == 0 && nml_addition_takes_one_cycle()) {
        rc = measure_clock(sweep);
    }
    for (int64_t size = NML_SMALLEST_BUFFER_BYTES; rc == 0 && size <= top_bytes;
         size = next_size(size, top_bytes)) {
        rc = size <= reach_bytes
                 ? measure_size(sweep, size)
                 : NML_FAIL(sweep->runner->error, -ENOSPC, "there was memory for only %s",
                            nml_size_phrase(reach_bytes).text);
    }
    return rc;
}

int nml_measure_latency_sweep(struct nml_runner *runner)
{
    struct sweep sweep = {.runner = runner};
    struct nml_cache_sizes caches;
    int64_t top_bytes;
    int rc = choose_place(&sweep);

    if (rc < 0) {
        return rc;
    }
    caches = nml_cache_sizes_of_cpu(runner->machine, nml_idset_first(&sweep.cpus));
    top_bytes = choose_top_bytes(&sweep);
    nml_runner_begin(runner, NML_LATENCY_SWEEP, count_sizes(top_bytes));
    rc = nml_buffer_open(runner, sweep.memory_node, top_bytes, &sweep.buffer);
    if (rc == 0) {
        rc = measure_sizes(&sweep, top_bytes);
    }
    nml_buffer_close(runner, &sweep.buffer);
    if (nml_find_plateaus(&runner->measurement, &caches) < 0) {
        rc = -ENOMEM;
    }
    return nml_runner_finish(runner, rc);
}
