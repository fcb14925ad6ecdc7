/*
 * Usage: race TRAFFIC BYTES. Prints the bandwidth of the calibration's winner and that of the best
 * variant of a far longer search, on one thread. The two are timed afresh, so luck counts for
 * neither.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"
#include "load/load.h"
#include "measure/runner/buffer.h"
#include "measure/runner/calibrate.h"

#define PASSES 21

/* Sets each tuning's median over passes in which they take turns. */
static int compare(struct nml_runner *runner, const struct nml_idset *cpus,
                   struct nml_traffic_source *source, const struct nml_tuning *tunings,
                   size_t count, double *medians)
{
    const struct nml_workload workload = nml_traffic_workload(source);
    double rates[NML_MOST_TUNINGS][PASSES];
    int rc = 0;

    for (size_t turn = 0; rc == 0 && turn < PASSES * count; turn++) {
        struct nml_batch batch = {.window_ns = NML_MS, .count = 1};

        nml_traffic_tune(source, tunings[turn % count]);
        rc = nml_runner_sample(runner, cpus, &workload, &batch);
        rates[turn % count][turn / count] = batch.samples[0].rate;
    }
    for (size_t i = 0; rc == 0 && i < count; i++) {
        medians[i] = nml_summarize(rates[i], PASSES).median;
    }
    return rc;
}

static int search(struct nml_runner *runner, const struct nml_idset *cpus,
                  struct nml_traffic_source *source)
{
    struct nml_tuning tunings[NML_MOST_TUNINGS];
    const size_t count = nml_list_tunings(runner->request, source, tunings);
    double medians[NML_MOST_TUNINGS] = {0};
    int rc = nml_calibrate(runner, cpus, source, NML_SECOND);
    struct nml_tuning finalists[2] = {source->tuning};
    size_t best = 0;

    rc = rc < 0 ? rc : compare(runner, cpus, source, tunings, count, medians);
    for (size_t i = 0; i < count; i++) {
        best = medians[i] > medians[best] ? i : best;
    }
    finalists[1] = tunings[best];
    rc = rc < 0 ? rc : compare(runner, cpus, source, finalists, NML_COUNT(finalists), medians);
    if (rc == 0) {
        printf("%g %g\n", medians[0], medians[1]);
    }
    return rc;
}

static int run(struct nml_runner *runner, enum nml_traffic traffic, size_t bytes)
{
    const struct nml_home home = nml_scope_home(runner->machine, &runner->scope);
    const struct nml_idset cpus = nml_idset_of(nml_idset_first(&home.cpus));
    struct nml_traffic_source source = {
        .traffic = traffic, .may_fit_cache = nml_buffer_is_undersized(runner, bytes, &cpus)};
    struct nml_buffer buffer;
    int rc = nml_buffer_open_fixed(runner, home.memory_node, bytes, &buffer);
    const struct nml_setup_job filling = nml_traffic_filling(&buffer.mapping);

    rc = rc < 0 ? rc : nml_runner_work(runner, &cpus, &filling);
    rc = rc < 0 ? rc : nml_buffer_share(runner, &buffer, bytes, &cpus, &cpus, &source);
    rc = rc < 0 ? rc : search(runner, &cpus, &source);
    nml_traffic_close(&source);
    nml_buffer_close(runner, &buffer);
    return rc;
}

int main(int argc, char **argv)
{
    const struct nml_request request = nml_request_default();
    const unsigned traffic = argc == 3 ? nml_names_find(&nml_traffic_names, argv[1]) : 0;
    struct nml_snapshot *snapshot = NULL;
    struct nml_error error = {"usage: race TRAFFIC BYTES"};
    struct nml_live_backend live;
    struct nml_runner runner;
    int rc = traffic ? nml_load_live(NML_DEPTH_CPUS, &snapshot, &error) : -EINVAL;

    rc = rc < 0 ? rc : nml_live_backend_open(&live);
    rc = rc < 0 ? rc
                : nml_runner_start(&runner, &live.backend, snapshot, &request,
                                   &(struct nml_observer){0}, &error);
    rc = rc < 0 ? rc : run(&runner, traffic, strtoul(argv[2], NULL, 10));
    if (rc < 0) {
        (void)fprintf(stderr, "race: %s\n", error.message);
    }
    nml_snapshot_free(snapshot);
    return rc < 0;
}
