/* The throughput of threads that are joined by queues, at each distance between their CPUs. */
#include "measure/experiments.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "measure/probes/probes.h"
#include "measure/runner/buffer.h"
#include "measure/runner/drift.h"
#include "measure/runner/sampler.h"
#include "model/host/topology.h"

#define PIPELINE_STAGES 3
#define MOST_CHAINS (2 * NML_MOST_CHAINS)
#define ROUNDS 15
#define LEAST_CLEAN_ROUNDS 3
/* Without --items, a run is made about this long. */
#define RUN_NS (30 * NML_MS)
#define PILOT_ITEMS 200000

_Static_assert(NML_MOST_STAGES * sizeof("8191") <= sizeof(struct nml_phrase),
               "the CPUs of the longest chain must fit in a phrase");

struct cell {
    const struct nml_stages *chain;
    enum nml_ring_kind ring;
    uint64_t items;
    struct nml_drift drift;
    /* The rate is negative if a thread lost its CPU during that run. */
    double rates[ROUNDS];
    size_t runs;
};

struct experiment {
    struct nml_runner *runner;
    const struct nml_queue_request *request;
    struct nml_stages chains[MOST_CHAINS];
    int chain_count;
    struct cell cells[2 * MOST_CHAINS];
    int cell_count;
    size_t work_steps;
};

static struct nml_idset cpus_of(const struct nml_stages *chain)
{
    struct nml_idset cpus = {0};

    for (int i = 0; i < chain->count; i++) {
        nml_idset_add(&cpus, chain->cpus[i]);
    }
    return cpus;
}

static int take_given_chain(struct experiment *experiment)
{
    const struct nml_runner *runner = experiment->runner;
    const struct nml_idset cpus = cpus_of(&experiment->request->chain);
    const struct nml_idset isolated = runner->snapshot->settings.isolated_cpus;
    const struct nml_idset usable = nml_idset_or(&runner->scope.cpus, &isolated);
    const struct nml_idset missing = nml_idset_minus(&cpus, &usable);

    experiment->chains[experiment->chain_count++] = experiment->request->chain;
    return nml_idset_is_empty(&missing)
               ? 0
               : NML_FAIL(runner->error, -EINVAL,
                          "--chain: %s cannot be used here; choose from CPUs %s",
                          nml_idset_named("CPU", &missing).text, nml_idset_phrase(&usable).text);
}

static int add_model(struct experiment *experiment, enum nml_queue_model model, int stages)
{
    struct nml_runner *runner = experiment->runner;
    const int cpus = nml_idset_count(&runner->scope.cpus);
    const int found = nml_find_chains(runner->machine, &runner->scope.cpus, &runner->occupied,
                                      stages, experiment->chains + experiment->chain_count);

    if (found != 0) {
        experiment->chain_count += NML_MAX(found, 0);
        return NML_MIN(found, 0);
    }
    nml_error_set(runner->error,
                  cpus < stages
                      ? "the %s model needs %d CPUs, one for each thread, but only %s can be used"
                      : "the %s model needs %d CPUs with the same distance from each to the next, "
                        "which %s cannot provide; choose CPUs with --chain",
                  nml_names_get(&nml_queue_model_names, model), stages,
                  nml_idset_named("CPU", &runner->scope.cpus).text);
    return experiment->chain_count > 0
               ? nml_snapshot_warn(runner->snapshot, "%s", runner->error->message)
               : -ENOTSUP;
}

static int choose_chains(struct experiment *experiment)
{
    const struct nml_queue_request *request = experiment->request;
    const int stages = request->stages > 0 ? request->stages : PIPELINE_STAGES;
    int rc = 0;

    if (request->chain.count > 0) {
        return take_given_chain(experiment);
    }
    if (stages == 2 || (request->model != NML_PIPELINE && request->stages < 0)) {
        rc = add_model(experiment, NML_ROUTE_WORKER, 2);
    }
    return rc < 0 || stages == 2 || request->model == NML_ROUTE_WORKER
               ? rc
               : add_model(experiment, NML_PIPELINE, stages);
}

static uint64_t count_steps(void *state, size_t thread, size_t effort)
{
    (void)state;
    (void)thread;
    nml_do_work(3, effort);
    return effort;
}

/*
 * Converts the work from ns to steps once, on a lone core, so that every chain does the same work
 * even if an SMT sibling slows it down.
 */
static int calibrate_work(struct experiment *experiment)
{
    static const struct nml_sampling sampling = {NML_MS, 20 * NML_MS};
    const struct nml_workload counting = {.step = count_steps, .unit = NML_WORK_CYCLES};
    const struct nml_idset cpu = nml_idset_of(experiment->chains[0].cpus[0]);
    struct nml_point point;
    const int rc = nml_sample_point(experiment->runner, &cpu, &counting, &sampling, &point);

    if (rc == 0) {
        experiment->work_steps =
            (size_t)fmax(round(point.value * (double)experiment->request->work_ns), 1);
    }
    return rc;
}

static int run_once(struct nml_runner *runner, struct cell *cell, struct nml_pipeline_run *run)
{
    run->items = cell->items;
    return runner->backend->run_pipeline(runner->backend, run, runner->error);
}

static int time_run(struct experiment *experiment, struct cell *cell, struct nml_pipeline_run *run)
{
    struct nml_runner *runner = experiment->runner;
    int rc = 0;

    if (cell->runs == 0 && experiment->request->items < 0) {
        cell->items =
            (uint64_t)NML_MIN(PILOT_ITEMS, RUN_NS / NML_MAX(experiment->request->work_ns, 1));
        rc = run_once(runner, cell, run);
        cell->items =
            NML_MAX(cell->items, cell->items * RUN_NS / (uint64_t)NML_MAX(run->elapsed_ns, 1));
    }
    nml_drift_check(runner, &cell->drift);
    rc = rc < 0 ? rc : run_once(runner, cell, run);
    if (rc == 0) {
        const double rate = (double)cell->items * NML_SECOND / (double)run->elapsed_ns;

        nml_drift_check(runner, &cell->drift);
        cell->rates[cell->runs++] = run->clean ? rate : -rate;
    }
    return rc;
}

/*
 * Each ring is in the memory nearest to its reader. Every run gets fresh pages, because the
 * physical address affects the result.
 */
static int sample_cell(struct experiment *experiment, struct cell *cell)
{
    struct nml_runner *runner = experiment->runner;
    struct nml_pipeline_run run = {.stages = cell->chain,
                                   .ring = cell->ring,
                                   .work_steps = experiment->work_steps,
                                   .limits = &runner->limits};
    struct nml_buffer *buffers = calloc((size_t)cell->chain->count, sizeof(*buffers));
    int rc = buffers ? nml_runner_check(runner) : -ENOMEM;

    for (int stage = 1; rc == 0 && stage < cell->chain->count; stage++) {
        const struct nml_idset cpu = nml_idset_of(cell->chain->cpus[stage]);
        const struct nml_idset node = nml_nodes_of_cpus(runner->machine, &cpu);

        rc = nml_buffer_open_fixed(
            runner,
            nml_nearest_node(runner->machine, nml_idset_first(&node), &runner->scope.memory_nodes),
            NML_CHUNK_BYTES, &buffers[stage]);
        run.storage[stage] = buffers[stage].mapping.data;
    }
    rc = rc < 0 ? rc : time_run(experiment, cell, &run);
    for (int stage = 1; buffers && stage < cell->chain->count; stage++) {
        nml_buffer_close(runner, &buffers[stage]);
    }
    free(buffers);
    return rc;
}

/* Each round runs every cell once, so that the machine's drift affects them all equally. */
static int sample_cells(struct experiment *experiment)
{
    struct nml_runner *runner = experiment->runner;
    int64_t round_ns = 0;
    int rc = 0;

    for (int round = 0; rc == 0 && round < ROUNDS && round_ns <= nml_runner_time_left_ns(runner);
         round++) {
        const int64_t start_ns = nml_runner_now_ns(runner);

        for (int i = 0; rc == 0 && i < experiment->cell_count; i++) {
            nml_observe(&runner->observer, nml_experiment_title(NML_QUEUE),
                        round * experiment->cell_count + i, ROUNDS * experiment->cell_count);
            rc = sample_cell(experiment, &experiment->cells[i]);
        }
        round_ns = nml_runner_now_ns(runner) - start_ns;
    }
    return rc;
}

static int add_point(struct nml_runner *runner, struct cell *cell)
{
    double unclean = fabs(cell->rates[0]);
    const size_t clean = nml_keep_clean(cell->rates, cell->runs);
    struct nml_phrase order = {{0}};
    struct nml_point point;

    nml_point_of_samples(clean ? cell->rates : &unclean, NML_MAX(clean, 1), &point);
    nml_drift_mark(&cell->drift, &point);
    point.model = cell->chain->count == 2 ? NML_ROUTE_WORKER : NML_PIPELINE;
    point.ring = cell->ring;
    point.placement = cell->chain->arrangement;
    point.threads = cell->chain->count;
    point.items = (int64_t)cell->items;
    point.samples = (int)clean;
    point.dropped_samples = (int)(cell->runs - clean);
    point.disturbed = clean < NML_MIN(LEAST_CLEAN_ROUNDS, cell->runs);
    for (int i = 0; i < cell->chain->count; i++) {
        nml_phrase_append(&order, ",", nml_phrase_of("%d", cell->chain->cpus[i]).text);
    }
    if (nml_string_set(&point.cpus, order.text) < 0 ||
        nml_runner_add_point(runner, &point, NULL) < 0) {
        free(point.cpus);
        return -ENOMEM;
    }
    return 0;
}

nml_experiment nml_measure_queue;

int nml_measure_queue(struct nml_runner *runner)
{
    struct experiment experiment = {.runner = runner, .request = &runner->request->queue};
    const struct nml_queue_request *request = experiment.request;
    int rc = choose_chains(&experiment);

    if (rc < 0) {
        return rc;
    }
    for (int i = 0; i < experiment.chain_count; i++) {
        const struct nml_idset cpus = cpus_of(&experiment.chains[i]);

        for (enum nml_ring_kind ring = NML_RING_CLASSIC; ring <= NML_RING_TUNED; ring++) {
            if (!request->ring || request->ring == ring) {
                experiment.cells[experiment.cell_count++] =
                    (struct cell){.chain = &experiment.chains[i],
                                  .ring = ring,
                                  .items = (uint64_t)request->items,
                                  .drift = nml_drift_begin(runner, &cpus)};
            }
        }
    }
    nml_runner_begin(runner, NML_QUEUE, experiment.cell_count);
    runner->measurement.conditions.work_ns = request->work_ns;
    rc = request->work_ns > 0 ? calibrate_work(&experiment) : 0;
    rc = rc < 0 ? rc : sample_cells(&experiment);
    /* After a wrong sum, no figure can be trusted. */
    for (int i = 0; rc != -EIO && i < experiment.cell_count; i++) {
        if (experiment.cells[i].runs > 0 && add_point(runner, &experiment.cells[i]) < 0) {
            rc = -ENOMEM;
        }
    }
    return nml_runner_finish(runner, rc);
}
