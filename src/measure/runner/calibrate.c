#include "measure/runner/calibrate.h"

#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"

#define WINDOW_NS NML_MS
#define WINDOWS_PER_TURN 3
#define MOST_VARIANTS 16
#define PREFETCH_BYTES 512

/* Enough for two rounds. */
#define SHORT_CALIBRATION_NS (160 * NML_MS)

/* Try the two widest instruction sets: the widest may lower the clock, and so be slower. */
#define KERNEL_SETS 2

static const size_t stream_counts[] = {1, 2, 4, 8};

_Static_assert(NML_COUNT(stream_counts) * KERNEL_SETS * 2 <= MOST_VARIANTS,
               "every variant needs a slot");

struct variant {
    struct nml_tuning tuning;
    /* A variant that reaches the last round has had 1 + 2 + 4 + 8 turns. */
    double rates[MOST_VARIANTS * WINDOWS_PER_TURN];
    size_t rate_count;
    double median;
};

/* The kernel sets to try, by index; NULL after the last. */
static const struct nml_kernel_set *kernel_set_to_try(const struct nml_request *request,
                                                      size_t index)
{
    if (request->kernels) {
        return index == 0 ? nml_kernel_set_named(request->kernels) : NULL;
    }
    /*
     * The portable set's ordinary stores cause extra traffic, so use it only if there is no other.
     */
    return index >= KERNEL_SETS || (index > 0 && nml_kernel_set(index) == &nml_portable_kernels)
               ? NULL
               : nml_kernel_set(index);
}

static size_t list_variants(const struct nml_request *request,
                            const struct nml_traffic_source *source, struct variant *variants)
{
    const struct nml_traffic_shape shape = nml_traffic_shape_of(source->traffic);
    const bool may_bypass = source->traffic != NML_TRAFFIC_READ && shape.moves == shape.arrays;
    size_t count = 0;

    for (size_t set = 0; kernel_set_to_try(request, set); set++) {
        for (size_t i = 0; i < NML_COUNT(stream_counts); i++) {
            const struct nml_tuning plain = {kernel_set_to_try(request, set), stream_counts[i], 0,
                                             false};
            struct nml_tuning other = plain;

            /*
             * If the buffer may fit a cache, also try ordinary stores. Otherwise try prefetching.
             */
            other.cached = source->may_fit_cache && may_bypass;
            other.prefetch_bytes = other.cached ? 0 : PREFETCH_BYTES;
            variants[count++] = (struct variant){.tuning = plain};
            if (other.cached || source->traffic != NML_TRAFFIC_WRITE) {
                variants[count++] = (struct variant){.tuning = other};
            }
        }
    }
    return count;
}

static int take_turn(struct nml_runner *runner, const struct nml_idset *cpus,
                     struct nml_traffic_source *source, struct variant *variant)
{
    const struct nml_workload workload = nml_traffic_workload(source);
    struct nml_batch batch = {.window_ns = WINDOW_NS, .count = WINDOWS_PER_TURN};
    int rc;

    nml_traffic_tune(source, variant->tuning);
    rc = nml_runner_sample(runner, cpus, &workload, &batch);
    if (rc < 0) {
        return rc;
    }
    for (size_t i = 0; i < batch.count; i++) {
        variant->rates[variant->rate_count++] = batch.samples[i].rate;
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
 * Each round takes the same time and drops the slower half of the variants, so the closest ones get
 * the most samples. Variants take turns, so that a slow moment affects them all equally.
 */
int nml_calibrate(struct nml_runner *runner, const struct nml_idset *cpus,
                  struct nml_traffic_source *source, int64_t most_ns)
{
    struct variant variants[MOST_VARIANTS];
    const size_t turns = list_variants(runner->request, source, variants);
    const int64_t round_ns = (int64_t)turns * (WINDOWS_PER_TURN + 1) * WINDOW_NS;
    const int64_t end_ns = nml_runner_now_ns(runner) + most_ns;
    struct nml_tuning best = {kernel_set_to_try(runner->request, 0), 1, 0, source->may_fit_cache};

    for (size_t left = turns; left > 1 && nml_runner_now_ns(runner) + round_ns <= end_ns;
         left /= 2) {
        for (size_t turn = 0; turn < turns; turn++) {
            const int rc = take_turn(runner, cpus, source, &variants[turn % left]);

            if (rc < 0) {
                return rc;
            }
        }
        qsort(variants, left, sizeof(*variants), compare_fastest_first);
        best = variants[0].tuning;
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
