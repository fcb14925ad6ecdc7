#include "measure/experiments.h"

#include "base/units.h"
#include "measure/runner/rounds.h"
#include "model/host/topology.h"

#define FULL_TARGET_NS (90 * NML_SECOND)
#define QUEUE_TARGET_NS (15 * NML_SECOND)

/* For an experiment with a point that is too wide. */
#define EXTRA_ROUNDS 2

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
    /* As far as the time allows. */
    int rounds;
    /* Its name in warnings and progress lines. It must read well after "the". */
    const char *title;
    nml_experiment *run;
    /* When the quick set and the full set include it; NULL for never. */
    bool (*quick)(const struct nml_runner *runner);
    bool (*full)(const struct nml_runner *runner);
} entries[] = {
    {NML_LATENCY_MATRIX, 3, 5, "latency matrix", nml_measure_latency_matrix, always, always},
    {NML_LATENCY_BY_CPU, 1, 1, "latency-by-CPU test", nml_measure_latency_by_cpu,
     has_one_node_on_several_sockets, always},
    {NML_LATENCY_SWEEP, 2, 3, "latency sweep", nml_measure_latency_sweep, NULL, always},
    {NML_LATENCY_DISTRIBUTION, 1, 1, "latency distribution test", nml_measure_latency_distribution,
     NULL, always},
    {NML_C2C, 1, 5, "core-to-core latency test", nml_measure_c2c, has_two_cpus, has_two_cpus},
    {NML_BANDWIDTH_MATRIX, 5, 5, "bandwidth matrix", nml_measure_bandwidth_matrix, always, always},
    {NML_BANDWIDTH_MIX, 2, 4, "bandwidth mix test", nml_measure_bandwidth_mix, NULL, always},
    {NML_BANDWIDTH_SCALING, 3, 4, "bandwidth scaling test", nml_measure_bandwidth_scaling, NULL,
     always},
    {NML_BANDWIDTH_SWEEP, 2, 4, "bandwidth sweep", nml_measure_bandwidth_sweep, NULL, always},
    {NML_LOADED_LATENCY, 2, 4, "loaded latency test", nml_measure_loaded_latency, NULL,
     has_two_cpus},
    {NML_QUEUE, 0, 1, "queue test", nml_measure_queue, NULL, NULL},
    {NML_CACHE_TRANSFER, 0, 1, "cache-to-cache latency test", nml_measure_cache_transfer, NULL,
     NULL},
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

const char *nml_experiment_title(enum nml_measurement_kind kind)
{
    return entry_of(kind)->title;
}

/* Some experiments, by their place in entries. One with the weight 0 is not among them. */
struct set {
    int weights[NML_COUNT(entries)];
    struct nml_series series[NML_COUNT(entries)];
    /* One that cannot run is skipped with a warning, and does not fail the rest. */
    bool skips;
};

static int planned_rounds(const struct nml_runner *runner, const struct entry *entry)
{
    /* MLC's -t and -x ask for one stretch of a given length. */
    return runner->request->point_ns > 0 || runner->request->point_loads >= 0 ? 1 : entry->rounds;
}

/* A sweep always has wide points, at the edge of each cache, so only the others are retaken. */
static bool wants_round(struct nml_runner *runner, const struct entry *entry,
                        struct nml_series *series)
{
    const int planned = planned_rounds(runner, entry);
    const bool is_sweep = entry->kind == NML_LATENCY_SWEEP || entry->kind == NML_BANDWIDTH_SWEEP;

    if (series->has_ended || series->rounds == 0) {
        return !series->has_ended;
    }
    return nml_runner_now_ns(runner) + series->round_ns <= runner->target_end_ns &&
           (series->rounds < planned ||
            (!is_sweep && series->rounds < planned + EXTRA_ROUNDS && nml_pool_rounds(series) > 0));
}

static int run_round(struct nml_runner *runner, const struct entry *entry,
                     struct nml_series *series, bool skips)
{
    const int64_t start_ns = nml_runner_now_ns(runner);
    const int before = series->rounds;
    int rc;

    runner->series = series;
    runner->rounds_left = NML_MAX(planned_rounds(runner, entry) - before, 1);
    rc = entry->run(runner);
    runner->series = NULL;
    runner->rounds_left = 1;
    series->round_ns = nml_runner_now_ns(runner) - start_ns;
    series->has_ended |= series->rounds == before;
    return rc == 0 || rc == -EINTR || rc == -EINVAL || !skips
               ? rc
               : nml_snapshot_warn(runner->snapshot, "the %s was skipped: %s", entry->title,
                                   runner->error->message);
}

/* Each experiment has its first round before any has its second. */
static int run_set(struct nml_runner *runner, struct set *set)
{
    bool any = true;
    int rc = 0;

    while (rc == 0 && any) {
        int weight_left = 0;

        any = false;
        for (size_t i = 0; i < NML_COUNT(entries); i++) {
            weight_left += set->weights[i];
        }
        for (size_t i = 0; rc == 0 && i < NML_COUNT(entries); i++) {
            if (set->weights[i] > 0 && wants_round(runner, &entries[i], &set->series[i])) {
                runner->time_share = (double)set->weights[i] / weight_left;
                rc = run_round(runner, &entries[i], &set->series[i], set->skips);
                any = true;
            }
            weight_left -= set->weights[i];
        }
    }
    for (struct nml_series *series = set->series; series < set->series + NML_COUNT(entries);
         series++) {
        rc = series->rounds > 0 && nml_runner_save(runner, series) < 0 ? -ENOMEM : rc;
        nml_series_release(series);
    }
    return rc;
}

static int run_one(struct nml_runner *runner, enum nml_measurement_kind kind, bool skips)
{
    struct set set = {.skips = skips};

    set.weights[entry_of(kind) - entries] = 1;
    return run_set(runner, &set);
}

static int run_all(struct nml_runner *runner, bool full)
{
    struct set set = {.skips = true};

    for (size_t i = 0; i < NML_COUNT(entries); i++) {
        bool (*const applies)(const struct nml_runner *) =
            full ? entries[i].full : entries[i].quick;

        set.weights[i] = applies && applies(runner) ? entries[i].weight : 0;
    }
    return run_set(runner, &set);
}

int nml_measure_one(struct nml_runner *runner)
{
    return run_one(runner, runner->request->kind, false);
}

int nml_measure_quick_set(struct nml_runner *runner)
{
    return run_all(runner, false);
}

int nml_measure_full_set(struct nml_runner *runner)
{
    nml_runner_take_time(runner, FULL_TARGET_NS);
    return run_all(runner, true);
}

int nml_measure_report_set(struct nml_runner *runner)
{
    const int rc = nml_measure_full_set(runner);

    nml_runner_take_time(runner, QUEUE_TARGET_NS);
    return rc < 0 || !has_two_cpus(runner) ? rc : run_one(runner, NML_QUEUE, true);
}
