#include "measure/experiments.h"

#include "base/units.h"
#include "model/host/topology.h"

#define FULL_TARGET_NS (90 * NML_SECOND)
#define QUEUE_TARGET_NS (15 * NML_SECOND)

static bool always(const struct nml_runner *runner)
{
    (void)runner;
    return true;
}

static bool has_two_cpus(const struct nml_runner *runner)
{
    return nml_idset_count(&runner->scope.cpus) > 1;
}

static bool has_one_node_on_several_sockets(const struct nml_runner *runner)
{
    return runner->machine->counts.nodes == 1 &&
           nml_count_packages(runner->machine, &runner->scope.cpus) > 1;
}

/* Each is in experiments/, in a file of its name. */
nml_experiment nml_measure_latency_matrix;
nml_experiment nml_measure_latency_by_cpu;
nml_experiment nml_measure_latency_sweep;
nml_experiment nml_measure_latency_distribution;
nml_experiment nml_measure_c2c;
nml_experiment nml_measure_bandwidth_matrix;
nml_experiment nml_measure_bandwidth_mix;
nml_experiment nml_measure_bandwidth_scaling;
nml_experiment nml_measure_bandwidth_sweep;
nml_experiment nml_measure_loaded_latency;
nml_experiment nml_measure_queue;
nml_experiment nml_measure_cache_transfer;

/* In the order in which a set runs them. */
static const struct entry {
    enum nml_measurement_kind kind;
    /* Its share of a set's time, relative to the others. */
    int weight;
    /* Its name in warnings and progress lines. It must read well after "the". */
    const char *title;
    nml_experiment *run;
    /* When the quick set and the full set include it; NULL for never. */
    bool (*quick)(const struct nml_runner *runner);
    bool (*full)(const struct nml_runner *runner);
} entries[] = {
    {NML_LATENCY_MATRIX, 3, "latency matrix", nml_measure_latency_matrix, always, always},
    {NML_LATENCY_BY_CPU, 1, "latency-by-CPU test", nml_measure_latency_by_cpu,
     has_one_node_on_several_sockets, always},
    {NML_LATENCY_SWEEP, 2, "latency sweep", nml_measure_latency_sweep, NULL, always},
    {NML_LATENCY_DISTRIBUTION, 1, "latency distribution test", nml_measure_latency_distribution,
     NULL, always},
    {NML_C2C, 1, "core-to-core latency test", nml_measure_c2c, has_two_cpus, has_two_cpus},
    {NML_BANDWIDTH_MATRIX, 5, "bandwidth matrix", nml_measure_bandwidth_matrix, always, always},
    {NML_BANDWIDTH_MIX, 2, "bandwidth mix test", nml_measure_bandwidth_mix, NULL, always},
    {NML_BANDWIDTH_SCALING, 3, "bandwidth scaling test", nml_measure_bandwidth_scaling, NULL,
     always},
    {NML_BANDWIDTH_SWEEP, 2, "bandwidth sweep", nml_measure_bandwidth_sweep, NULL, always},
    {NML_LOADED_LATENCY, 2, "loaded latency test", nml_measure_loaded_latency, NULL, has_two_cpus},
    {NML_QUEUE, 0, "queue test", nml_measure_queue, NULL, NULL},
    {NML_CACHE_TRANSFER, 0, "cache-to-cache latency test", nml_measure_cache_transfer, NULL, NULL},
    /* These run other programs, and so are in workload/. */
    {.kind = NML_RDMA, .title = "RDMA bandwidth test"},
    {.kind = NML_TRIAL, .title = "trial"},
    {.kind = NML_FILLS, .title = "count of cache fills"},
};
_Static_assert(NML_COUNT(entries) == NML_KIND_COUNT - 1, "every kind of measurement needs a row");

static const struct entry *entry_of(enum nml_measurement_kind kind)
{
    const struct entry *entry = entries;

    while (entry->kind != kind) {
        entry++;
    }
    return entry;
}

nml_experiment *nml_experiment_of(enum nml_measurement_kind kind)
{
    return entry_of(kind)->run;
}

const char *nml_experiment_title(enum nml_measurement_kind kind)
{
    return entry_of(kind)->title;
}

static int weight_in(const struct nml_runner *runner, const struct entry *entry, bool full)
{
    bool (*const applies)(const struct nml_runner *) = full ? entry->full : entry->quick;

    return applies && applies(runner) ? entry->weight : 0;
}

static int run_entry(struct nml_runner *runner, const struct entry *entry)
{
    const int rc = entry->run(runner);

    return rc == 0 || rc == -EINTR || rc == -EINVAL
               ? rc
               : nml_snapshot_warn(runner->snapshot, "the %s was skipped: %s", entry->title,
                                   runner->error->message);
}

static int run_set(struct nml_runner *runner, bool full)
{
    int weight_left = 0;
    int rc = 0;

    for (size_t i = 0; i < NML_COUNT(entries); i++) {
        weight_left += weight_in(runner, &entries[i], full);
    }
    for (size_t i = 0; rc == 0 && i < NML_COUNT(entries); i++) {
        const int weight = weight_in(runner, &entries[i], full);

        if (weight == 0) {
            continue;
        }
        runner->time_share = (double)weight / weight_left;
        weight_left -= weight;
        rc = run_entry(runner, &entries[i]);
    }
    return rc;
}

int nml_measure_quick_set(struct nml_runner *runner)
{
    return run_set(runner, false);
}

int nml_measure_full_set(struct nml_runner *runner)
{
    nml_runner_take_time(runner, FULL_TARGET_NS);
    return run_set(runner, true);
}

int nml_measure_report_set(struct nml_runner *runner)
{
    const int rc = nml_measure_full_set(runner);

    nml_runner_take_time(runner, QUEUE_TARGET_NS);
    return rc < 0 || !has_two_cpus(runner) ? rc : run_entry(runner, entry_of(NML_QUEUE));
}
