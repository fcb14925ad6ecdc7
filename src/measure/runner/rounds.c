#include "measure/runner/rounds.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"

#define MISSED_RERUNS 0.05
/* Rounds cannot see what changes more slowly than a run lasts. */
#define LEAST_MARGIN 0.02
#define WIDE_MARGIN 0.10
/* The other points' typical variance counts as much as this many more rounds. */
#define MOST_BORROWED_ROUNDS 4
/* With this many, the furthest round is not counted: a rerun's median ignores it too. */
#define ROUNDS_TO_SPARE_ONE 6

static struct nml_visit visit_of(const struct nml_point *point)
{
    return (struct nml_visit){point->value, point->bandwidth_gbs, point->c2c_ns, point->disturbed,
                              point->unsteady == NML_YES};
}

static bool is_same_point(const struct nml_point *a, const struct nml_point *b)
{
    return a->cpu_node == b->cpu_node && a->memory_node == b->memory_node && a->cpu == b->cpu &&
           a->cpu_a == b->cpu_a && a->cpu_b == b->cpu_b && a->delay == b->delay &&
           a->traffic == b->traffic && a->domain == b->domain && a->threads == b->threads &&
           a->size_bytes == b->size_bytes;
}

int nml_add_visit(struct nml_series *series, struct nml_measurement *measurement,
                  const struct nml_point *point)
{
    struct nml_point *firsts = measurement->points.items;
    const size_t count = measurement->points.count;

    if (!series->histories) {
        series->histories = calloc(count, sizeof(*series->histories));
        if (!series->histories) {
            return -ENOMEM;
        }
        for (size_t i = 0; i < count; i++) {
            series->histories[i] = (struct nml_history){{visit_of(&firsts[i])}, 1};
        }
    }
    /* Every round has the points in the same order, though it may lack some. */
    for (size_t i = series->next_point; i < count; i++) {
        struct nml_history *history = &series->histories[i];

        if (is_same_point(&firsts[i], point) && history->count < NML_MOST_ROUNDS) {
            history->visits[history->count++] = visit_of(point);
            firsts[i].samples += point->samples;
            firsts[i].dropped_samples += point->dropped_samples;
            series->next_point = i + 1;
            break;
        }
    }
    return 0;
}

/* The visits that a point is made of. */
struct choice {
    double values[NML_MOST_ROUNDS];
    double bandwidths_gbs[NML_MOST_ROUNDS];
    double distances_ns[NML_MOST_ROUNDS];
    size_t count;
};

static bool is_alike(double a_ns, double b_ns)
{
    return !(fmax(a_ns, b_ns) >= NML_MOVED_RATIO * fmin(a_ns, b_ns));
}

/* With `like`, only the steady visits during which the hypervisor had the CPUs as in that one. */
static struct choice choose(const struct nml_history *history, bool only_clean,
                            const struct nml_visit *like)
{
    struct choice choice = {.count = 0};

    for (const struct nml_visit *visit = history->visits; visit < history->visits + history->count;
         visit++) {
        if (!(only_clean && visit->disturbed) &&
            (!like || (!visit->unsteady && is_alike(visit->c2c_ns, like->c2c_ns)))) {
            choice.values[choice.count] = visit->value;
            choice.bandwidths_gbs[choice.count] = visit->bandwidth_gbs;
            choice.distances_ns[choice.count++] = visit->c2c_ns;
        }
    }
    return choice;
}

/* Most visits must be clean, and most of those must agree on where the CPUs were. */
static struct choice choose_best(const struct nml_history *history, struct nml_point *point)
{
    const struct choice clean = choose(history, true, NULL);
    const bool disturbed = 2 * clean.count < (size_t)history->count;
    const struct choice usable = disturbed ? choose(history, false, NULL) : clean;
    struct choice best = {.count = 0};

    for (int i = 0; i < history->count; i++) {
        const struct choice alike = choose(history, !disturbed, &history->visits[i]);

        best = alike.count > best.count ? alike : best;
    }
    point->disturbed = disturbed;
    if (point->unsteady != NML_MAYBE || 2 * best.count <= usable.count) {
        point->unsteady = nml_tristate_of(2 * best.count <= usable.count);
    }
    return point->unsteady == NML_YES ? usable : best;
}

/* Of the logarithms, so that it is relative. Sorts the values. NaN for a single one. */
static double variance_of(struct choice *choice, int *degrees)
{
    const double median = nml_summarize(choice->values, choice->count).median;
    const bool spares = choice->count >= ROUNDS_TO_SPARE_ONE;
    const bool spares_lowest =
        median / choice->values[0] > choice->values[choice->count - 1] / median;
    const double *values = choice->values + (spares && spares_lowest);
    const size_t count = choice->count - spares;
    double mean = 0;
    double squares = 0;

    for (size_t i = 0; i < count; i++) {
        mean += log(values[i]) / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        squares += pow(log(values[i]) - mean, 2);
    }
    *degrees = (int)count - 1;
    return *degrees > 0 ? squares / *degrees : (double)NAN;
}

/* The median variance of the points, scaled to estimate the mean (Wilson and Hilferty). */
static int find_typical_variance(const struct nml_series *series, double *variance, int *others)
{
    const size_t count = series->measurement.points.count;
    double *variances = calloc(count, sizeof(*variances));
    size_t known = 0;

    if (!variances) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < count; i++) {
        struct nml_point scratch = series->measurement.points.items[i];
        struct choice choice = choose_best(&series->histories[i], &scratch);
        int degrees;
        const double own = variance_of(&choice, &degrees);

        if (degrees > 0) {
            variances[known++] = own / pow(1 - 2.0 / (9 * degrees), 3);
        }
    }
    *variance = known > 0 ? nml_summarize(variances, known).median : 0;
    *others = known > 0 ? (int)NML_MIN(known - 1, MOST_BORROWED_ROUNDS) : 0;
    free(variances);
    return 0;
}

/* Between cores, the latency itself shows a move. Its whole range is then kept, as evidence. */
static bool mark_moved_pair(const struct nml_history *history, struct nml_point *point)
{
    struct choice clean = choose(history, true, NULL);
    bool moved = false;

    for (int i = 0; i < history->count; i++) {
        moved |= history->visits[i].unsteady;
    }
    if (point->cpu_a < 0 || clean.count == 0) {
        return false;
    }
    nml_sort_values(clean.values, clean.count);
    if (!moved && is_alike(clean.values[0], clean.values[clean.count - 1])) {
        return false;
    }
    point->unsteady = NML_YES;
    point->low = fmin(point->low, clean.values[0]);
    point->high = fmax(point->high, clean.values[clean.count - 1]);
    return true;
}

/* critical_t has Student's t by degrees of freedom. */
static void pool(const struct nml_history *history, double typical_variance, int borrowed,
                 const double *critical_t, struct nml_point *point)
{
    struct choice choice = choose_best(history, point);
    int degrees;
    const double own = variance_of(&choice, &degrees);
    double margin;

    point->value = nml_round_figure(nml_summarize(choice.values, choice.count).median);
    point->rounds = (int)choice.count;
    point->wide = NML_MAYBE;
    if (!isnan(point->bandwidth_gbs)) {
        point->bandwidth_gbs =
            nml_round_figure(nml_summarize(choice.bandwidths_gbs, choice.count).median);
    }
    for (size_t i = 0; i < choice.count; i++) {
        point->c2c_ns = fmax(i > 0 ? point->c2c_ns : NAN, choice.distances_ns[i]);
    }
    if (mark_moved_pair(history, point) || degrees == 0) {
        return;
    }
    /* As for one more round, and not for a mean of them: rounds of one run share their moment. */
    margin = critical_t[degrees + borrowed] *
             sqrt((own * degrees + typical_variance * borrowed) / (degrees + borrowed) *
                  (1 + 1.0 / (double)choice.count));
    margin = fmin(fmax(margin, LEAST_MARGIN), 2);
    point->low = nml_round_figure(point->value * exp(-margin));
    point->high = nml_round_figure(point->value * exp(margin));
    point->wide = margin > WIDE_MARGIN ? NML_YES : NML_MAYBE;
}

int nml_pool_rounds(struct nml_series *series)
{
    double critical_t[NML_MOST_ROUNDS + MOST_BORROWED_ROUNDS] = {0};
    double typical_variance;
    int borrowed;
    int wide = 0;

    if (!series->histories) {
        return 0;
    }
    if (find_typical_variance(series, &typical_variance, &borrowed) < 0) {
        return -ENOMEM;
    }
    for (size_t degrees = 1; degrees < NML_COUNT(critical_t); degrees++) {
        critical_t[degrees] = nml_critical_t(MISSED_RERUNS, (int)degrees);
    }
    for (size_t i = 0; i < series->measurement.points.count; i++) {
        struct nml_point *point = &series->measurement.points.items[i];

        pool(&series->histories[i], typical_variance, borrowed, critical_t, point);
        wide += point->wide == NML_YES;
    }
    return wide;
}

bool nml_recall_tuning(struct nml_series *series, struct nml_tuning *tuning)
{
    if (!series || series->rounds == 0 || series->next_tuning == series->tunings.count) {
        return false;
    }
    *tuning = series->tunings.items[series->next_tuning++];
    return true;
}

int nml_keep_tuning(struct nml_series *series, struct nml_tuning tuning)
{
    struct nml_tuning *slot = series ? NML_LIST_ADD(&series->tunings) : NULL;

    if (slot) {
        *slot = tuning;
        series->next_tuning = series->tunings.count;
    }
    return slot || !series ? 0 : -ENOMEM;
}

void nml_series_release(struct nml_series *series)
{
    if (series->rounds > 0) {
        nml_record_release(&nml_measurement_schema, &series->measurement);
    }
    free(series->histories);
    free(series->tunings.items);
    *series = (struct nml_series){0};
}
