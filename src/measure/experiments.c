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

static bool hides_sockets(const struct nml_runner *runner)
{
    return runner->machine->counts.nodes == 1 &&
           nml_count_packages(runner->machine, &runner->scope.cpus) > 1;
}

static const struct entry {
    const char *name;
    nml_experiment *run;
    /* Its claim on the time, beside the others'. */
    int weight;
    /* When the quick set has it; NULL for never. */
    bool (*quick)(const struct nml_runner *runner);
    bool (*full)(const struct nml_runner *runner);
} entries[] = {
    {"latency", nml_measure_latency_matrix, 3, always, always},
    {"latency --by-cpu", nml_measure_latency_by_cpu, 1, hides_sockets, always},
    {"latency --sweep", nml_measure_latency_sweep, 2, NULL, always},
    {"latency --distribution", nml_measure_latency_distribution, 1, NULL, always},
    {"c2c", nml_measure_c2c, 1, has_two_cpus, has_two_cpus},
    {"bandwidth", nml_measure_bandwidth_matrix, 5, always, always},
    {"bandwidth --mix", nml_measure_bandwidth_mix, 2, NULL, always},
    {"bandwidth --scaling", nml_measure_bandwidth_scaling, 3, NULL, always},
    {"bandwidth --sweep", nml_measure_bandwidth_sweep, 2, NULL, always},
    {"latency --loaded", nml_measure_loaded_latency, 2, NULL, has_two_cpus},
};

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
               : nml_snapshot_warn(runner->snapshot, "%s was skipped: %s", entry->name,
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
    const struct entry queue = {"queue", nml_measure_queue, 0, NULL, NULL};
    const int rc = nml_measure_full_set(runner);

    nml_runner_take_time(runner, QUEUE_TARGET_NS);
    return rc < 0 || !has_two_cpus(runner) ? rc : run_entry(runner, &queue);
}
