#include "measure/runner/calibrate.h"

#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"
#include "measure/runner/rounds.h"

#define WINDOW_NS (NML_MS / 2)
#define WINDOWS_PER_TURN 3
#define PREFETCH_BYTES 512
#define CACHE_PREFETCH_BYTES 256

/* The first cut comes after this many heats, so that one bad moment cannot end a variant. */
#define QUALIFYING_HEATS 2
#define SHORT_CALIBRATION_NS (140 * NML_MS)

static const size_t stream_counts[] = {1, 2, 4, 8};

struct variant {
    struct nml_tuning tuning;
    /* One that reaches the last heat has had at most 2 + 2 + 4 + 8 turns. */
    double rates[NML_MOST_TUNINGS * WINDOWS_PER_TURN];
    size_t rate_count;
    double median;
};

/* The two widest, since the widest may lower the clock; NULL for none. */
static const struct nml_kernel_set *kernel_set_to_try(const struct nml_request *request,
                                                      size_t index)
{
    if (request->kernels) {
        return index == 0 ? nml_kernel_set_named(request->kernels) : NULL;
    }
    /* The portable set's ordinary stores cause extra traffic, so it is only the last resort. */
    return index > 1 || (index > 0 && nml_kernel_set(index) == &nml_portable_kernels)
               ? NULL
               : nml_kernel_set(index);
}

size_t nml_list_tunings(const struct nml_request *request, const struct nml_traffic_source *source,
                        struct nml_tuning tunings[NML_MOST_TUNINGS])
{
    const struct nml_traffic_shape shape = nml_traffic_shape_of(source->traffic);
    const struct nml_kernel_set *strings = nml_string_kernels();
    const bool bypasses = source->traffic != NML_TRAFFIC_READ && shape.moves == shape.arrays;
    const bool cached = source->may_fit_cache && bypasses;
    size_t count = 0;

    for (size_t set = 0; kernel_set_to_try(request, set); set++) {
        const struct nml_kernel_set *kernels = kernel_set_to_try(request, set);

        for (size_t i = 0; i < (source->shuffled ? 1 : NML_COUNT(stream_counts)); i++) {
            const size_t streams = stream_counts[i];

            tunings[count++] = (struct nml_tuning){kernels, streams, 0, cached};
            if (source->shuffled || (source->traffic == NML_TRAFFIC_WRITE && !cached)) {
                continue;
            }
            /* A buffer that may fit a cache may also be too large, and want what memory wants. */
            tunings[count++] =
                cached && set == 0 && streams > 2
                    ? (struct nml_tuning){kernels, streams / 2, 0, false}
                    : (struct nml_tuning){kernels, streams,
                                          cached ? CACHE_PREFETCH_BYTES : PREFETCH_BYTES, cached};
        }
    }
    if (strings && strings->by_traffic[source->traffic] && !request->kernels && !source->shuffled) {
        tunings[count++] = (struct nml_tuning){strings, 1, 0, true};
    }
    return count;
}

static int take_turn(struct nml_runner *runner, const struct nml_idset *cpus,
                     struct nml_traffic_source *source, struct variant *variant)
{
    const struct nml_workload workload = nml_traffic_workload(source);
    struct nml_batch batch = {.window_ns = WINDOW_NS, .count = WINDOWS_PER_TURN};
    bool any_clean = false;
    int rc;

    nml_traffic_tune(source, variant->tuning);
    rc = nml_runner_sample(runner, cpus, &workload, &batch);
    if (rc < 0) {
        return rc;
    }
    for (size_t i = 0; i < batch.count; i++) {
        any_clean |= batch.samples[i].clean;
    }
    for (size_t i = 0; i < batch.count && variant->rate_count < NML_COUNT(variant->rates); i++) {
        if (batch.samples[i].clean || !any_clean) {
            variant->rates[variant->rate_count++] = batch.samples[i].rate;
        }
    }
    variant->median = nml_summarize(variant->rates, variant->rate_count).median;
    return 0;
}

static int compare_fastest_first(const void *left, const void *right)
{
    const double a = ((const struct variant *)left)->median;
    const double b = ((const struct variant *)right)->median;

    return (a < b) - (a > b);
}

/*
 * Each heat takes the same time and drops the slower half of the variants, so the closest ones get
 * the most samples. Variants take turns, so that a slow moment affects them all equally. Earlier
 * heats are forgotten, or a variant could live on one fast moment.
 */
static int race(struct nml_runner *runner, const struct nml_idset *cpus,
                struct nml_traffic_source *source, int64_t most_ns, struct nml_tuning *best)
{
    struct nml_tuning tunings[NML_MOST_TUNINGS];
    struct variant variants[NML_MOST_TUNINGS];
    const size_t turns = nml_list_tunings(runner->request, source, tunings);
    const int64_t heat_ns = (int64_t)turns * (WINDOWS_PER_TURN + 1) * WINDOW_NS;
    const int64_t end_ns = nml_runner_now_ns(runner) + most_ns;
    size_t left = turns;

    for (size_t i = 0; i < turns; i++) {
        variants[i] = (struct variant){.tuning = tunings[i]};
        *best = tunings[0];
    }
    for (int heat = 1; left > 1 && nml_runner_now_ns(runner) + heat_ns <= end_ns; heat++) {
        for (size_t i = 0; heat > QUALIFYING_HEATS && i < left; i++) {
            variants[i].rate_count = 0;
        }
        for (size_t turn = 0; turn < turns / left * left; turn++) {
            const int rc = take_turn(runner, cpus, source, &variants[turn % left]);

            if (rc < 0) {
                return rc;
            }
        }
        qsort(variants, left, sizeof(*variants), compare_fastest_first);
        *best = variants[0].tuning;
        left /= heat < QUALIFYING_HEATS ? 1 : 2;
    }
    return 0;
}

int nml_calibrate(struct nml_runner *runner, const struct nml_idset *cpus,
                  struct nml_traffic_source *source, int64_t most_ns)
{
    struct nml_tuning best = {0};
    int rc = 0;

    if (!nml_recall_tuning(runner->series, &best)) {
        rc = race(runner, cpus, source, most_ns, &best);
        rc = rc < 0 ? rc : nml_keep_tuning(runner->series, best);
    }
    if (rc == 0) {
        nml_traffic_tune(source, best);
    }
    return rc;
}

int nml_calibrate_and_sample(struct nml_runner *runner, const struct nml_idset *cpus,
                             struct nml_traffic_source *source, const struct nml_sampling *sampling,
                             struct nml_point *point)
{
    const struct nml_workload workload = nml_traffic_workload(source);
    const int64_t spare_ns = nml_runner_allowance_ns(runner) * runner->rounds_left / 2;
    const int rc = nml_calibrate(runner, cpus, source, NML_MIN(spare_ns, SHORT_CALIBRATION_NS));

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
