#include "measure/runner/sampler.h"

#include "base/stats.h"
#include "base/units.h"
#include "measure/kernels/scalar.h"
#include "measure/runner/drift.h"

#define MOST_SAMPLES 1024
#define STABLE_UNCERTAINTY 0.01

/* Ctrl-C waits for the end of a batch. */
#define LONGEST_BATCH_NS (250 * NML_MS)

/* How many times its allowance a point may take while it still lacks clean samples. */
#define PATIENCE 2

struct tally {
    double all[MOST_SAMPLES];
    double clean[MOST_SAMPLES];
    double load_rates[MOST_SAMPLES];
    size_t all_count;
    size_t clean_count;
    double loads;
};

static void count_batch(struct tally *tally, const struct nml_batch *batch, enum nml_work unit)
{
    for (size_t i = 0; i < batch->count; i++) {
        const double rate = batch->samples[i].rate;
        const double value =
            unit == NML_WORK_LOADS || unit == NML_WORK_LOADS_UNDER_LOAD ? 1 / rate : rate;

        tally->loads += rate * (double)batch->window_ns;
        tally->load_rates[tally->all_count] = batch->samples[i].load_rate;
        tally->all[tally->all_count++] = value;
        if (batch->samples[i].clean) {
            tally->clean[tally->clean_count++] = value;
        }
    }
}

static bool is_enough(struct tally *tally, const struct nml_sampling *sampling, int64_t spent_ns,
                      int64_t allowed_ns)
{
    const int64_t least_batch_ns = (NML_LEAST_CLEAN_SAMPLES + 1) * sampling->window_ns;

    if (tally->all_count + NML_MOST_SAMPLES_PER_BATCH > MOST_SAMPLES) {
        return true;
    }
    if (tally->clean_count < NML_LEAST_CLEAN_SAMPLES) {
        return spent_ns >= PATIENCE * NML_MAX(allowed_ns, least_batch_ns);
    }
    return spent_ns + least_batch_ns > allowed_ns ||
           (spent_ns >= sampling->least_ns &&
            nml_summarize(tally->clean, tally->clean_count).uncertainty <= STABLE_UNCERTAINTY);
}

/* How long the request wants the point sampled, going by what has been seen; 0: it does not say. */
static int64_t asked_ns(const struct nml_request *request, const struct nml_workload *workload,
                        const struct tally *tally, int64_t spent_ns)
{
    double loads = (double)request->point_loads;

    if (request->point_loads < 0 || workload->unit != NML_WORK_LOADS || tally->loads <= 0) {
        return NML_MAX(request->point_ns, 0);
    }
    if (request->point_loads == 0) {
        loads = (double)workload->buffer->size_bytes / NML_LINE_BYTES;
    }
    return 1 + (int64_t)NML_MIN(loads / tally->loads * (double)spent_ns, 1e18);
}

/* Windows grow, or the samples of a long point would not fit the tally. */
static struct nml_batch plan_batch(const struct nml_sampling *sampling, const struct tally *tally,
                                   int64_t left_ns)
{
    const int64_t room = (int64_t)(MOST_SAMPLES - NML_MOST_SAMPLES_PER_BATCH - tally->all_count);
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

static void fill_point(struct tally *tally, enum nml_work unit, struct nml_point *point)
{
    /* Even a few clean samples are nearer the truth than the others. */
    if (tally->clean_count > 0) {
        nml_point_of_samples(tally->clean, tally->clean_count, point);
    } else {
        nml_point_of_samples(tally->all, tally->all_count, point);
    }
    point->samples = (int)tally->clean_count;
    point->dropped_samples = (int)(tally->all_count - tally->clean_count);
    point->disturbed = tally->clean_count < NML_LEAST_CLEAN_SAMPLES;
    if (unit == NML_WORK_LOADS_UNDER_LOAD) {
        point->bandwidth_gbs =
            nml_round_figure(nml_summarize(tally->load_rates, tally->all_count).median +
                             NML_LINE_BYTES / point->value);
    }
}

int nml_sample_point(struct nml_runner *runner, const struct nml_idset *cpus,
                     const struct nml_workload *workload, const struct nml_sampling *sampling,
                     struct nml_point *point)
{
    const int64_t allowance_ns = nml_runner_allowance_ns(runner);
    struct nml_sampling plan = *sampling;
    int64_t allowed_ns = NML_MIN(sampling->most_ns, allowance_ns);
    const int64_t start_ns = nml_runner_now_ns(runner);
    struct tally tally = {.all_count = 0};
    struct nml_drift drift = nml_drift_begin(runner, cpus);
    int64_t spent_ns = 0;

    do {
        struct nml_batch batch = plan_batch(sampling, &tally, allowed_ns - spent_ns);
        const int rc = nml_runner_sample(runner, cpus, workload, &batch);

        /* What was sampled before the deadline still makes a point. */
        if (rc == -ETIME && tally.all_count > 0) {
            break;
        }
        if (rc < 0) {
            return rc;
        }
        count_batch(&tally, &batch, workload->unit);
        nml_drift_look(runner, &drift);
        spent_ns = nml_runner_now_ns(runner) - start_ns;
        if (asked_ns(runner->request, workload, &tally, spent_ns) > 0) {
            allowed_ns = plan.least_ns = asked_ns(runner->request, workload, &tally, spent_ns);
        }
    } while (!is_enough(&tally, &plan, spent_ns, allowed_ns));
    fill_point(&tally, workload->unit, point);
    nml_drift_mark(&drift, point);
    return 0;
}
