#include "measure/calibrate.h"

#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"

#define WINDOW_NS NML_MS
#define WINDOWS_PER_TURN 3
#define MOST_ENTRANTS 16

/* The two widest: the widest is not always the faster, since it may lower the clock. */
#define KERNEL_SETS 2

static const size_t stream_counts[] = {1, 2, 4, 8};
static const size_t prefetch_distances[] = {0, 512};

struct entrant {
    struct nml_tuning tuning;
    /* A finalist has had 1 + 2 + 4 + 8 turns. */
    double rates[MOST_ENTRANTS * WINDOWS_PER_TURN];
    size_t rate_count;
    double median;
};

static size_t list_entrants(enum nml_traffic traffic, struct entrant *entrants)
{
    /* Writing loads nothing, so it has nothing to prefetch. */
    const size_t distances = traffic == NML_TRAFFIC_WRITE ? 1 : NML_COUNT(prefetch_distances);
    size_t count = 0;

    _Static_assert(KERNEL_SETS * NML_COUNT(stream_counts) * NML_COUNT(prefetch_distances) <=
                       MOST_ENTRANTS,
                   "every tuning needs a place");
    for (size_t set = 0; set < KERNEL_SETS && nml_kernel_set(set); set++) {
        /* Its ordinary stores move other traffic than the rest, so it runs only when alone. */
        if (set > 0 && nml_kernel_set(set) == &nml_portable_kernels) {
            break;
        }
        for (size_t i = 0; i < distances * NML_COUNT(stream_counts); i++) {
            entrants[count++] = (struct entrant){
                .tuning = {nml_kernel_set(set), stream_counts[i % NML_COUNT(stream_counts)],
                           prefetch_distances[i / NML_COUNT(stream_counts)]}};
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
                  struct nml_traffic_source *source, struct nml_tuning *best)
{
    struct entrant entrants[MOST_ENTRANTS];
    const size_t turns = list_entrants(source->traffic, entrants);
    const int64_t heat_ns = (int64_t)turns * (WINDOWS_PER_TURN + 1) * WINDOW_NS;
    const int64_t end_ns = nml_runner_now_ns(runner) + nml_runner_time_left_ns(runner) / 3;

    *best = (struct nml_tuning){nml_kernel_set(0), 1, 0};
    for (size_t left = turns; left > 1 && nml_runner_now_ns(runner) + heat_ns <= end_ns;
         left /= 2) {
        for (size_t turn = 0; turn < turns; turn++) {
            const int rc = take_turn(runner, cpus, source, &entrants[turn % left]);

            if (rc < 0) {
                return rc;
            }
        }
        qsort(entrants, left, sizeof(*entrants), compare_fastest_first);
        *best = entrants[0].tuning;
    }
    return 0;
}
