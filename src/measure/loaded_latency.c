/* One core's latency while all the others read their local memory, ever faster. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/calibrate.h"
#include "measure/chain.h"
#include "measure/local_memory.h"

static const struct nml_sampling sampling = {2 * NML_MS, 60 * NML_MS, 120 * NML_MS};

/* Cycles after each KiB: from as good as idle, through the few GB/s a core of a full socket gets.
 */
static const size_t delays[] = {262144, 16384, 8192, 4096, 3072, 2048, 1536, 1024,
                                768,    512,   384,  256,  192,  128,  64,   0};

struct load {
    struct nml_runner *runner;
    struct nml_idset probe;
    struct nml_idset team;
    struct nml_buffer buffer;
    struct nml_chain chain;
    struct nml_workload chasing;
    struct nml_local_memory local;
    struct nml_traffic_source source;
    struct nml_workload workload;
};

static uint64_t step(void *state, size_t thread, size_t effort)
{
    struct load *load = state;

    return thread == load->workload.probe_thread
               ? load->chasing.step(load->chasing.state, 0, effort)
               : nml_traffic_trickle(&load->source, thread, effort, load->workload.delay_cycles);
}

static int prepare_probe(struct load *load, int memory_node)
{
    struct nml_runner *runner = load->runner;
    const struct nml_mapping *mapping = &load->buffer.mapping;
    struct nml_chore linking;
    int rc = nml_buffer_open(runner, memory_node, nml_buffer_wanted_bytes(runner, &load->probe),
                             &load->buffer);

    if (rc < 0) {
        return rc;
    }
    load->chain = nml_chain_describe(mapping->data, mapping->size_bytes, runner->request->pattern);
    load->chasing = nml_chain_chasing(&load->chain, mapping);
    load->workload = (struct nml_workload){
        .step = step, .state = load, .unit = NML_WORK_LOADS_UNDER_LOAD, .buffer = mapping};
    NML_FOR_EACH_ID (cpu, &load->team) {
        load->workload.probe_thread += cpu < nml_idset_first(&load->probe);
    }
    nml_chain_record(&load->chain, &runner->measurement.conditions);
    linking = nml_chain_linking(&load->chain);
    rc = nml_runner_work(runner, &load->buffer.crew, &linking);
    return rc < 0 ? rc : nml_buffer_flush(runner, &load->buffer);
}

/* The race has no place for the probe, so it runs on the others alone. */
static int prepare_load(struct load *load, const struct nml_idset *others)
{
    struct nml_runner *runner = load->runner;
    struct nml_traffic_source trial = {.traffic = NML_TRAFFIC_READ};
    int rc = nml_local_open(runner, others, &load->local);

    load->source = trial;
    rc = rc < 0 ? rc : nml_local_feed(runner, &load->local, others, &trial);
    rc = rc < 0 ? rc : nml_calibrate(runner, others, &trial, nml_runner_time_left_ns(runner) / 4);
    rc = rc < 0 ? rc : nml_record_tuning(runner, &trial);
    rc = rc < 0 ? rc : nml_local_feed(runner, &load->local, &load->team, &load->source);
    if (rc == 0) {
        nml_traffic_tune(&load->source, trial.tuning);
    }
    nml_traffic_close(&trial);
    return rc;
}

static int measure_delay(struct load *load, size_t delay_cycles)
{
    struct nml_runner *runner = load->runner;
    struct nml_point point;
    int rc;

    load->workload.delay_cycles = delay_cycles;
    rc = nml_sample_point(runner, &load->team, &load->workload, &sampling, &point);
    if (rc < 0) {
        return rc;
    }
    point.delay = (int)delay_cycles;
    point.cpu = nml_idset_first(&load->probe);
    nml_buffer_mark(runner, &load->buffer, &load->probe, &point);
    nml_local_mark(runner, &load->local, &point);
    return nml_runner_add_point(runner, &point, &load->team);
}

int nml_measure_loaded_latency(struct nml_runner *runner)
{
    const struct nml_home home = nml_scope_home(runner->machine, &runner->scope);
    struct load load = {.runner = runner};
    struct nml_idset others;
    int rc = nml_runner_may_saturate(runner);

    rc = rc < 0 ? rc : nml_local_choose_cpus(runner, &load.team);
    others = nml_idset_and(&load.team, &home.cpus);
    rc = rc < 0 ? rc : nml_pick_cpus(runner->machine, &others, &runner->occupied, 1, &load.probe);
    if (rc < 0) {
        return rc;
    }
    others = nml_idset_minus(&load.team, &load.probe);
    if (nml_idset_is_empty(&others)) {
        return NML_FAIL(runner->error, -ENOTSUP,
                        "loaded latency needs two cores, one to measure and one to make the load, "
                        "and only one can be used");
    }
    nml_runner_begin(runner, NML_LOADED_LATENCY, NML_COUNT(delays));
    rc = prepare_probe(&load, home.memory_node);
    rc = rc < 0 ? rc : prepare_load(&load, &others);
    for (size_t i = 0; rc == 0 && i < NML_COUNT(delays); i++) {
        rc = measure_delay(&load, delays[i]);
    }
    nml_traffic_close(&load.source);
    nml_local_close(runner, &load.local);
    nml_buffer_close(runner, &load.buffer);
    return nml_runner_finish(runner, rc);
}
