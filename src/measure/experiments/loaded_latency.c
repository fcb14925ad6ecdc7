/* One core's latency while all other cores put an increasing load on memory. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/probes/chain.h"
#include "measure/runner/loaders.h"
#include "measure/runner/sampler.h"

static const struct nml_sampling sampling = {2 * NML_MS, 24 * NML_MS};

/*
 * Cycles to wait after each KiB, from nearly idle to no wait. The steps are small around a few GB/s
 * per core, where a full socket saturates.
 */
static const size_t usual_delays[] = {262144, 16384, 8192, 4096, 3072, 2048, 1536, 1024,
                                      768,    512,   384,  256,  192,  128,  64,   0};

struct load {
    struct nml_runner *runner;
    struct nml_idset probe;
    struct nml_idset team;
    struct nml_buffer buffer;
    struct nml_chain chain;
    struct nml_workload chasing;
    struct nml_loaders loaders;
    struct nml_workload workload;
};

static uint64_t step(void *state, size_t thread, size_t effort)
{
    struct load *load = state;

    return thread == load->workload.probe_thread
               ? load->chasing.step(load->chasing.state, 0, effort)
               : nml_loaders_step(&load->loaders, thread, effort, load->workload.delay_cycles);
}

static int prepare_probe(struct load *load, int memory_node)
{
    struct nml_runner *runner = load->runner;
    const struct nml_mapping *mapping = &load->buffer.mapping;
    struct nml_setup_job linking;
    int rc = nml_buffer_open(runner, memory_node, nml_buffer_wanted_bytes(runner, &load->probe),
                             &load->buffer);

    if (rc < 0) {
        return rc;
    }
    load->chain = nml_chain_as_requested(mapping, runner->request);
    load->chasing = nml_chain_chasing(&load->chain, mapping);
    load->workload = (struct nml_workload){
        .step = step, .state = load, .unit = NML_WORK_LOADS_UNDER_LOAD, .buffer = mapping};
    NML_FOR_EACH_ID (cpu, &load->team) {
        load->workload.probe_thread += cpu < nml_idset_first(&load->probe);
    }
    nml_chain_record(&load->chain, &runner->measurement.conditions);
    linking = nml_chain_linking(&load->chain);
    rc = nml_runner_work(runner, &load->buffer.setup_cpus, &linking);
    return rc < 0 ? rc : nml_buffer_flush(runner, &load->buffer);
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
    if (runner->request->load.alone) {
        point.traffic = runner->request->traffic;
    } else {
        point.cpu = nml_idset_first(&load->probe);
        nml_buffer_mark(runner, &load->buffer, &load->probe, &point);
    }
    nml_loaders_mark(runner, &load->loaders, &point);
    return nml_runner_add_point(runner, &point, &load->team);
}

static int choose_cpus(struct load *load, const struct nml_home *home)
{
    struct nml_runner *runner = load->runner;
    const struct nml_load_request *asked = &runner->request->load;
    int rc = asked->teams.count ? 0 : nml_local_choose_cpus(runner, &load->team);
    const struct nml_idset at_home = nml_idset_and(&load->team, &home->cpus);

    NML_FOR_EACH (team, asked->teams) {
        load->team = nml_idset_or(&load->team, &team->cpus);
    }
    if (rc < 0 || asked->alone) {
        return rc;
    }
    load->probe = nml_idset_of(asked->probe_cpu);
    if (asked->probe_cpu < 0) {
        rc = nml_pick_cpus(runner->machine, &at_home, &runner->occupied, 1, &load->probe);
    }
    load->team = nml_idset_or(&load->team, &load->probe);
    return rc;
}

nml_experiment nml_measure_loaded_latency;

int nml_measure_loaded_latency(struct nml_runner *runner)
{
    const struct nml_load_request *asked = &runner->request->load;
    const struct nml_home home = nml_scope_home(runner->machine, &runner->scope);
    const size_t *delays = asked->delays.items ? asked->delays.items : usual_delays;
    const size_t delay_count = asked->delays.items ? asked->delays.count : NML_COUNT(usual_delays);
    struct load load = {.runner = runner};
    struct nml_idset others;
    int rc = nml_runner_may_saturate(runner);

    rc = rc < 0 ? rc : choose_cpus(&load, &home);
    if (rc < 0) {
        return rc;
    }
    others = nml_idset_minus(&load.team, &load.probe);
    if (nml_idset_is_empty(&others)) {
        return NML_FAIL(runner->error, -ENOTSUP,
                        "loaded latency needs two cores, one to measure and one to load memory, "
                        "but only one is usable");
    }
    nml_runner_begin(runner, asked->alone ? NML_BANDWIDTH_MIX : NML_LOADED_LATENCY,
                     (int)delay_count);
    if (!asked->alone) {
        rc = prepare_probe(&load, asked->probe_node < 0 ? home.memory_node : asked->probe_node);
    }
    rc = rc < 0 ? rc : nml_loaders_open(runner, &others, &load.team, &load.loaders);
    if (rc == 0 && asked->alone) {
        load.workload = (struct nml_workload){.step = step,
                                              .state = &load,
                                              .unit = NML_WORK_BYTES,
                                              .buffer = nml_loaders_first_buffer(&load.loaders),
                                              .probe_thread = SIZE_MAX};
    }
    for (size_t i = 0; rc == 0 && i < delay_count; i++) {
        rc = measure_delay(&load, delays[i]);
    }
    nml_loaders_close(runner, &load.loaders);
    nml_buffer_close(runner, &load.buffer);
    return nml_runner_finish(runner, rc);
}
