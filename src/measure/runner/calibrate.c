#include "measure/runner/calibrate.h"

#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"

#define WINDOW_NS NML_MS
#define WINDOWS_PER_TURN 3
#define MOST_ENTRANTS 16
#define PREFETCH_BYTES 512

/* Two heats. */
#define SHORT_RACE_NS (160 * NML_MS)

/* The two widest: the widest is not always the faster, since it may lower the clock. */
#define KERNEL_SETS 2

static const size_t stream_counts[] = {1, 2, 4, 8};

_Static_assert(NML_COUNT(stream_counts) * KERNEL_SETS * 2 <= MOST_ENTRANTS, "a place for each");

struct entrant {
    struct nml_tuning tuning;
    /* A finalist has had 1 + 2 + 4 + 8 turns. */
    double rates[MOST_ENTRANTS * WINDOWS_PER_TURN];
    size_t rate_count;
    double median;
};

/* The sets that may race, in turn; then NULL. */
static const struct nml_kernel_set *candidate(const struct nml_request *request, size_t index)
{
    if (request->kernels) {
        return index == 0 ? nml_kernel_set_named(request->kernels) : NULL;
    }
    /* Its ordinary stores move other traffic than the rest, so it runs only when alone. */
    return index >= KERNEL_SETS || (index > 0 && nml_kernel_set(index) == &nml_portable_kernels)
               ? NULL
               : nml_kernel_set(index);
}

static size_t list_entrants(const struct nml_request *request,
                            const struct nml_traffic_source *source, struct entrant *entrants)
{
    const struct nml_traffic_shape shape = nml_traffic_shape_of(source->traffic);
    const bool may_bypass = source->traffic != NML_TRAFFIC_READ && shape.moves == shape.arrays;
    size_t count = 0;

    for (size_t set = 0; candidate(request, set); set++) {
        for (size_t i = 0; i < NML_COUNT(stream_counts); i++) {
            const struct nml_tuning plain = {candidate(request, set), stream_counts[i], 0, false};
            struct nml_tuning other = plain;

            /* In a cache the question is how to store; beyond it, whether to prefetch. */
            other.cached = source->may_fit_cache && may_bypass;
            other.prefetch_bytes = other.cached ? 0 : PREFETCH_BYTES;
            entrants[count++] = (struct entrant){.tuning = plain};
            if (other.cached || source->traffic != NML_TRAFFIC_WRITE) {
                entrants[count++] = (struct entrant){.tuning = other};
            }
        }
    }
    return count;
}

static int take_turn(struct nml_runner *runner, const struct nml_idset *cpus,
                     struct nml_traffic_source *source, struct entrant *entrant)
{
    const struct nml_workload workload = nml_traffic_workload(source);
    struct nml_batch batch = {.window_ns = WINDOW_NS, .count = WINDOWS_PER_TURN};
    int rc;

    nml_traffic_tune(source, entrant->tuning);
    rc = nml_runner_sample(runner, cpus, &workload, &batch);
    if (rc < 0) {
        return rc;
    }
    for (size_t i = 0; i < batch.count; i++) {
        entrant->rates[entrant->rate_count++] = batch.samples[i].rate;
    }
    entrant->median = nml_summarize(entrant->rates, entrant->rate_count).median;
    return 0;
}

static int compare_fastest_first(const void *left, const void *right)
{
    const double a = ((const struct entrant *)left)->median;
    const double b = ((const struct entrant *)right)->median;

    return (a < b) - (a > b);
}

/*
 * Heats of equal length, each of which drops the slower half, so the close calls get the most
 * samples. Entrants take turns, so that a slow moment of the machine costs all of them alike.
 */
int nml_calibrate(struct nml_runner *runner, const struct nml_idset *cpus,
                  struct nml_traffic_source *source, int64_t most_ns)
{
    struct entrant entrants[MOST_ENTRANTS];
    const size_t turns = list_entrants(runner->request, source, entrants);
    const int64_t heat_ns = (int64_t)turns * (WINDOWS_PER_TURN + 1) * WINDOW_NS;
    const int64_t end_ns = nml_runner_now_ns(runner) + most_ns;
    struct nml_tuning best = {candidate(runner->request, 0), 1, 0, source->may_fit_cache};

    for (size_t left = turns; left > 1 && nml_runner_now_ns(runner) + heat_ns <= end_ns;
         left /= 2) {
        for (size_t turn = 0; turn < turns; turn++) {
            const int rc = take_turn(runner, cpus, source, &entrants[turn % left]);

            if (rc < 0) {
                return rc;
            }
        }
        qsort(entrants, left, sizeof(*entrants), compare_fastest_first);
        best = entrants[0].tuning;
    }
    nml_traffic_tune(source, best);
    return 0;
}

int nml_calibrate_and_sample(struct nml_runner *runner, const struct nml_idset *cpus,
                             struct nml_traffic_source *source, const struct nml_sampling *sampling,
                             struct nml_point *point)
{
    const struct nml_workload workload = nml_traffic_workload(source);
    const int64_t spare_ns = nml_runner_allowance_ns(runner) * 3 / 4;
    const int rc = nml_calibrate(runner, cpus, source, NML_MIN(spare_ns, SHORT_RACE_NS));

    return rc < 0 ? rc : nml_sample_point(runner, cpus, &workload, sampling, point);
}

int nml_record_tuning(struct nml_runner *runner, const struct nml_traffic_source *source)
{
    struct nml_conditions *conditions = &runner->measurement.conditions;

    conditions->traffic = source->traffic;
    conditions->streams = (int)source->tuning.streams;
    conditions->prefetch_bytes = (int64_t)source->tuning.prefetch_bytes;
    return nml_string_set(&conditions->kernel, source->tuning.kernels->name);
}
