/* The whole machine's local memory bandwidth, at each ratio of reads to writes. */
#include "measure/experiments.h"

#include "base/units.h"
#include "measure/runner/calibrate.h"
#include "measure/runner/local_memory.h"

static const struct nml_sampling sampling = {3 * NML_MS, 50 * NML_MS};

static const enum nml_traffic mixes[] = {
    NML_TRAFFIC_READ, NML_TRAFFIC_3_1,   NML_TRAFFIC_2_1,
    NML_TRAFFIC_1_1,  NML_TRAFFIC_WRITE, NML_TRAFFIC_TRIAD,
};

/* An overloaded memory controller can slow down, so a short delay may raise the bandwidth. */
static int try_delays(struct nml_runner *runner, const struct nml_idset *cpus,
                      struct nml_traffic_source *source, struct nml_point *best)
{
    const struct nml_workload workload = nml_traffic_workload(source);

    NML_FOR_EACH (delay, runner->request->load.delays) {
        struct nml_point point;
        int rc;

        source->delay_cycles = *delay;
        rc = nml_sample_point(runner, cpus, &workload, &sampling, &point);
        if (rc < 0) {
            return rc;
        }
        *best = point.value > best->value && !point.disturbed ? point : *best;
    }
    return 0;
}

static int measure_mix(struct nml_runner *runner, const struct nml_local_memory *local,
                       enum nml_traffic traffic)
{
    struct nml_traffic_source source = {.traffic = traffic};
    struct nml_point point;
    int rc = nml_local_assign(runner, local, &local->cpus, &source);

    rc = rc < 0 ? rc : nml_calibrate_and_sample(runner, &local->cpus, &source, &sampling, &point);
    rc = rc < 0 ? rc : try_delays(runner, &local->cpus, &source, &point);
    nml_traffic_close(&source);
    if (rc < 0) {
        return rc;
    }
    point.traffic = traffic;
    nml_local_mark(runner, local, &point);
    return nml_runner_add_point(runner, &point, &local->cpus);
}

nml_experiment nml_measure_bandwidth_mix;

int nml_measure_bandwidth_mix(struct nml_runner *runner)
{
    struct nml_local_memory local = {0};
    struct nml_idset cpus;
    int rc = nml_runner_may_saturate(runner);

    rc = rc < 0 ? rc : nml_local_choose_cpus(runner, &cpus);
    if (rc < 0) {
        return rc;
    }
    nml_runner_begin(runner, NML_BANDWIDTH_MIX,
                     (int)NML_COUNT(mixes) - runner->request->without_writes);
    rc = nml_local_open(runner, &cpus, NML_TRAFFIC_TRIAD, &local);
    for (size_t i = 0; rc == 0 && i < NML_COUNT(mixes); i++) {
        if (mixes[i] != NML_TRAFFIC_WRITE || !runner->request->without_writes) {
            rc = measure_mix(runner, &local, mixes[i]);
        }
    }
    nml_local_close(runner, &local);
    return nml_runner_finish(runner, rc);
}
