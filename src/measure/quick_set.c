#include "measure/experiments.h"

static const struct {
    const char *name;
    nml_experiment *run;
    /* Of the time that is left when it starts. */
    double time_share;
} quick_set[] = {
    {"latency", nml_measure_latency_matrix, 0.4},
    {"bandwidth", nml_measure_bandwidth_matrix, 1},
};

int nml_measure_quick_set(struct nml_runner *runner)
{
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < NML_COUNT(quick_set); i++) {
        runner->time_share = quick_set[i].time_share;
        rc = quick_set[i].run(runner);
        if (rc < 0 && rc != -EINTR && rc != -EINVAL) {
            rc = nml_snapshot_warn(runner->snapshot, "%s was skipped: %s", quick_set[i].name,
                                   runner->error->message);
        }
    }
    return rc;
}
