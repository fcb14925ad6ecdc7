#include "cli/compat/measure.h"

#include "cli/measuring.h"
#include "cli/terminal.h"

static void warn_of_doubts(const struct nml_request *request,
                           const struct nml_measurement *measurement)
{
    const char *name = nml_experiment_title(measurement->kind);
    size_t disturbed = 0;
    size_t undersized = 0;

    NML_FOR_EACH (point, measurement->points) {
        disturbed += point->disturbed || point->unsteady == NML_YES;
        undersized += point->undersized;
    }
    if (disturbed > 0) {
        terminal_say("warning: in the %s, threads lost their CPUs or were moved during %zu of %zu "
                     "measurements",
                     name, disturbed, measurement->points.count);
    }
    /* A small size that was asked for is meant to fit a cache. */
    if (undersized > 0 && request->size_bytes <= 0 && request->thread_bytes <= 0 &&
        request->load.teams.count == 0) {
        terminal_say(
            "warning: the buffers of the %s were too small, so the caches affect the figures",
            name);
    }
}

int measure_completely(struct nml_snapshot *snapshot, const struct nml_request *request,
                       nml_experiment *experiment, const struct nml_measurement **result,
                       struct nml_error *error)
{
    const size_t warned = snapshot->warnings.count;
    int rc;

    nml_records_clear(&nml_measurement_schema, &snapshot->measurements);
    rc = measure_live(snapshot, request, experiment, error);
    if (rc < 0 || snapshot->measurements.items[0].incomplete) {
        return rc < 0 ? rc : -EIO;
    }
    for (size_t i = warned; i < snapshot->warnings.count; i++) {
        terminal_say("warning: %s", snapshot->warnings.items[i]);
    }
    *result = snapshot->measurements.items;
    warn_of_doubts(request, *result);
    return 0;
}
