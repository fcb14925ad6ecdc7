#include "measure/runner/drift.h"

#include <math.h>

#include "base/stats.h"

#define SAMPLES_PER_LOOK 3

/* Another L3 is three or four times as far; a change of clock or a busy sibling is well below. */
#define MOVED_RATIO 2.0

size_t nml_keep_clean(double *ns, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        ns[kept] = ns[i];
        kept += ns[i] > 0;
    }
    return kept;
}

void nml_drift_note(struct nml_drift *drift, double *ns, size_t count)
{
    /* The median of fewer could be one wild sample. */
    if (count >= SAMPLES_PER_LOOK) {
        const double median = nml_summarize(ns, count).median;

        drift->least_ns = fmin(drift->least_ns, median);
        drift->most_ns = fmax(drift->most_ns, median);
    }
}

void nml_drift_look(struct nml_runner *runner, struct nml_drift *drift)
{
    double ns[SAMPLES_PER_LOOK];
    struct nml_timings timings = {.count = SAMPLES_PER_LOOK, .ns = ns};
    struct nml_error ignored;

    /* If this fails, so will the next batch, with the better message. */
    if (drift->cpu_b >= 0 && runner->backend->ping_pong(runner->backend, drift->cpu_a, drift->cpu_b,
                                                        &timings, &ignored) == 0) {
        nml_drift_note(drift, ns, nml_keep_clean(ns, SAMPLES_PER_LOOK));
    }
}

struct nml_drift nml_drift_begin(struct nml_runner *runner, const struct nml_idset *cpus)
{
    struct nml_drift drift = {nml_idset_first(cpus), NML_UNKNOWN, NAN, NAN};

    if (runner->machine->virtual_machine == NML_YES) {
        drift.cpu_b = nml_idset_next(cpus, drift.cpu_a);
    }
    nml_drift_look(runner, &drift);
    return drift;
}

bool nml_drift_happened(const struct nml_drift *drift)
{
    return drift->most_ns >= MOVED_RATIO * drift->least_ns;
}

void nml_drift_mark(const struct nml_drift *drift, struct nml_point *point)
{
    if (!isnan(drift->least_ns)) {
        point->unsteady = nml_tristate_of(nml_drift_happened(drift));
        point->c2c_ns = nml_round_figure(drift->most_ns);
    }
}
