#include "measure/runner/drift.h"

#include <math.h>

#include "base/stats.h"

#define SAMPLES_PER_CHECK 3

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
    /* With fewer samples, the median could be an outlier. */
    if (count >= SAMPLES_PER_CHECK) {
        const double median = nml_summarize(ns, count).median;

        drift->least_ns = fmin(drift->least_ns, median);
        drift->most_ns = fmax(drift->most_ns, median);
    }
}

void nml_drift_check(struct nml_runner *runner, struct nml_drift *drift)
{
    double ns[SAMPLES_PER_CHECK];
    struct nml_timings timings = {.count = SAMPLES_PER_CHECK, .ns = ns};
    struct nml_error ignored;

    /* A failure is ignored: the next batch will fail too, with a better message. */
    if (drift->cpu_b >= 0 && runner->backend->ping_pong(runner->backend, drift->cpu_a, drift->cpu_b,
                                                        &timings, &ignored) == 0) {
        nml_drift_note(drift, ns, nml_keep_clean(ns, SAMPLES_PER_CHECK));
    }
}

struct nml_drift nml_drift_begin(struct nml_runner *runner, const struct nml_idset *cpus)
{
    struct nml_drift drift = {nml_idset_first(cpus), NML_UNKNOWN, NAN, NAN};

    if (runner->machine->virtual_machine == NML_YES) {
        drift.cpu_b = nml_idset_next(cpus, drift.cpu_a);
    }
    nml_drift_check(runner, &drift);
    return drift;
}

bool nml_drift_happened(const struct nml_drift *drift)
{
    return drift->most_ns >= NML_MOVED_RATIO * drift->least_ns;
}

void nml_drift_mark(const struct nml_drift *drift, struct nml_point *point)
{
    if (!isnan(drift->least_ns)) {
        point->unsteady = nml_tristate_of(nml_drift_happened(drift));
        point->c2c_ns = nml_round_figure(drift->most_ns);
    }
}
