#include "cli/live.h"

#include "cli/terminal.h"
#include "load/source.h"

int live_measure(struct nml_snapshot *snapshot, const struct nml_request *request,
                 nml_experiment *experiment, struct nml_error *error)
{
    struct nml_observer observer;
    struct nml_runner runner;
    struct nml_live_backend live;
    int rc = nml_live_backend_open(&live);

    if (rc < 0) {
        return rc;
    }
    nml_volunteer_for_oom_kill();
    observer = terminal_begin_measuring();
    rc = nml_runner_start(&runner, &live.backend, snapshot, request, &observer, error);
    rc = rc < 0 ? rc : experiment(&runner);
    nml_live_backend_close(&live);
    return terminal_end_measuring() ? NML_FAIL(error, -EINTR, "interrupted") : rc;
}

int live_discover(struct nml_snapshot **snapshot, struct nml_error *error)
{
    int rc;

    *snapshot = nml_snapshot_new();
    rc = *snapshot ? nml_discover_live(NML_DEPTH_CPUS, *snapshot, error) : -ENOMEM;
    return rc == -EINVAL ? -EIO : rc;
}

static void say_doubts(const struct nml_request *request, const struct nml_measurement *measurement)
{
    const char *name = nml_kind_of(measurement->kind)->name;
    size_t disturbed = 0;
    size_t undersized = 0;

    NML_FOR_EACH (point, measurement->points) {
        disturbed += point->disturbed || point->unsteady == NML_YES;
        undersized += point->undersized;
    }
    if (disturbed > 0) {
        terminal_say(
            "warning: in %zu of the %zu figures of the %s, threads lost their CPUs or were "
            "moved",
            disturbed, measurement->points.count, name);
    }
    /* A small size that was asked for is meant to fit a cache. */
    if (undersized > 0 && request->size_bytes <= 0 && request->thread_bytes <= 0 &&
        request->load.teams.count == 0) {
        terminal_say("warning: the buffers of the %s were too small to keep the caches out", name);
    }
}

int live_measure_whole(struct nml_snapshot *snapshot, const struct nml_request *request,
                       nml_experiment *experiment, const struct nml_measurement **result,
                       struct nml_error *error)
{
    const size_t warned = snapshot->warnings.count;
    int rc;

    nml_records_clear(&nml_measurement_schema, &snapshot->measurements);
    rc = live_measure(snapshot, request, experiment, error);
    if (rc < 0 || snapshot->measurements.items[0].incomplete) {
        return rc < 0 ? rc : -EIO;
    }
    for (size_t i = warned; i < snapshot->warnings.count; i++) {
        terminal_say("warning: %s", snapshot->warnings.items[i]);
    }
    *result = snapshot->measurements.items;
    say_doubts(request, *result);
    return 0;
}
