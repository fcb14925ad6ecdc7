#include "measure/runner/sampler.h"

#include "base/stats.h"
#include "base/units.h"
#include "measure/kernels/scalar.h"
#include "measure/runner/drift.h"

#define MOST_SAMPLES 1024

/* Ctrl-C waits for the end of a batch. */
#define LONGEST_BATCH_NS (250 * NML_MS)

/* A point that still lacks clean samples may take this many times its allowed time. */
#define MOST_OVERRUN 2

struct samples {
    double all[MOST_SAMPLES];
    double clean[MOST_SAMPLES];
    double load_rates[MOST_SAMPLES];
    size_t all_count;
    size_t clean_count;
    double loads;
};

static void count_batch(struct samples *samples, const struct nml_batch *batch, enum nml_work unit)
{
    for (size_t i = 0; i < batch->count; i++) {
        const double rate = batch->samples[i].rate;
        const double value =
            unit == NML_WORK_LOADS || unit == NML_WORK_LOADS_UNDER_LOAD ? 1 / rate : rate;

        samples->loads += rate * (double)batch->window_ns;
        samples->load_rates[samples->all_count] = batch->samples[i].load_rate;
        samples->all[samples->all_count++] = value;
        if (batch->samples[i].clean) {
            samples->clean[samples->clean_count++] = value;
        }
    }
}

static bool is_enough(const struct samples *samples, const struct nml_sampling *sampling,
                      int64_t spent_ns, int64_t allowed_ns)
{
    const int64_t least_batch_ns = (NML_LEAST_CLEAN_SAMPLES + 1) * sampling->window_ns;

    if (samples->all_count + NML_MOST_SAMPLES_PER_BATCH > MOST_SAMPLES) {
        return true;
    }
    if (samples->clean_count < NML_LEAST_CLEAN_SAMPLES) {
        return spent_ns >= MOST_OVERRUN * NML_MAX(allowed_ns, least_batch_ns);
    }
    return spent_ns + least_batch_ns > allowed_ns;
}

/* The sampling time that the request asks for, at the rate seen so far; 0 if it sets none. */
static int64_t asked_ns(const struct nml_request *request, const struct nml_workload *workload,
                        const struct samples *samples, int64_t spent_ns)
{
    double loads = (double)request->point_loads;

    if (request->point_loads < 0 || workload->unit != NML_WORK_LOADS || samples->loads <= 0) {
        return NML_MAX(request->point_ns, 0);
    }
    if (request->point_loads == 0) {
        loads = (double)workload->buffer->size_bytes / NML_LINE_BYTES;
    }
    return 1 + (int64_t)NML_MIN(loads / samples->loads * (double)spent_ns, 1e18);
}

/* A long point gets longer windows, so that its samples fit in MOST_SAMPLES. */
static struct nml_batch plan_batch(const struct nml_sampling *sampling,
                                   const struct samples *samples, int64_t left_ns)
{
    const int64_t room = (int64_t)(MOST_SAMPLES - NML_MOST_SAMPLES_PER_BATCH - samples->all_count);
    const int64_t window_ns = NML_MAX(sampling->window_ns, left_ns / NML_MAX(room, 1));
    const int64_t fitting = NML_MIN(left_ns, LONGEST_BATCH_NS) / window_ns - 1;

    return (struct nml_batch){
        .window_ns = window_ns,
        .count =
            (size_t)NML_MIN(NML_MAX(fitting, NML_LEAST_CLEAN_SAMPLES), NML_MOST_SAMPLES_PER_BATCH),
    };
}

void nml_point_of_samples(double *clean, size_t clean_count, struct nml_point *point)
{
    const struct nml_summary summary = nml_summarize(clean, clean_count);

    nml_record_init(&nml_point_schema, point);
    point->value = nml_round_figure(summary.median);
    point->low = nml_round_figure(summary.low);
    point->high = nml_round_figure(summary.high);
    point->samples = (int)clean_count;
}

static void fill_point(struct samples *samples, enum nml_work unit, struct nml_point *point)
{
    /* Even a few clean samples are more accurate than the disturbed ones. */
    if (samples->clean_count > 0) {
        nml_point_of_samples(samples->clean, samples->clean_count, point);
    } else {
        nml_point_of_samples(samples->all, samples->all_count, point);
    }
    point->samples = (int)samples->clean_count;
    point->dropped_samples = (int)(samples->all_count - samples->clean_count);
    point->disturbed = samples->clean_count < NML_LEAST_CLEAN_SAMPLES;
    if (unit == NML_WORK_LOADS_UNDER_LOAD) {
        point->bandwidth_gbs =
            nml_round_figure(nml_summarize(samples->load_rates, samples->all_count).median +
                             NML_LINE_BYTES / point->value);
    }
}

int nml_sample_point(struct nml_runner *runner, const struct nml_idset *cpus,
                     const struct nml_workload *workload, const struct nml_sampling *sampling,
                     struct nml_point *point)
{
    const int64_t allowance_ns = nml_runner_allowance_ns(runner);
    int64_t allowed_ns = NML_MIN(sampling->visit_ns, allowance_ns);
    const int64_t start_ns = nml_runner_now_ns(runner);
    struct samples samples = {.all_count = 0};
    struct nml_drift drift = nml_drift_begin(runner, cpus);
    int64_t spent_ns = 0;

    do {
        struct nml_batch batch = plan_batch(sampling, &samples, allowed_ns - spent_ns);
        const int rc = nml_runner_sample(runner, cpus, workload, &batch);

        /* What was sampled before the deadline still makes a point. */
        if (rc == -ETIME && samples.all_count > 0) {
            break;
        }
        if (rc < 0) {
            return rc;
        }
        count_batch(&samples, &batch, workload->unit);
        nml_drift_check(runner, &drift);
        spent_ns = nml_runner_now_ns(runner) - start_ns;
        if (asked_ns(runner->request, workload, &samples, spent_ns) > 0) {
            allowed_ns = asked_ns(runner->request, workload, &samples, spent_ns);
        }
    } while (!is_enough(&samples, sampling, spent_ns, allowed_ns));
    fill_point(&samples, workload->unit, point);
    nml_drift_mark(&drift, point);
    return 0;
}
