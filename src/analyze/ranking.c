#include "analyze/ranking.h"

#include <math.h>

#include "base/stats.h"

/* How often a trial of identical candidates may call any of them worse. */
#define FALSE_ALARMS 0.005
/* A smaller relative difference counts as a tie, even if it is statistically significant. */
#define LEAST_DIFFERENCE 0.01

static void estimate(const struct nml_rounds *rounds, size_t count, struct nml_point *point)
{
    struct nml_rounds sorted = *rounds;
    const struct nml_estimate found = nml_trimmed_mean(sorted.figures, count);
    const double margin = nml_critical_t(0.05, found.degrees_of_freedom) * found.standard_error;

    point->value = nml_round_figure(found.mean);
    point->low = nml_round_figure(fmax(found.mean - margin, 0));
    point->high = nml_round_figure(found.mean + margin);
    point->samples = (int)count;
}

/* A paired test, round by round, so that the machine's drift cancels. */
static bool is_surely_above(const struct nml_rounds *a, const struct nml_rounds *b, size_t count,
                            double probability, double least)
{
    double gaps[NML_MOST_ROUNDS];
    struct nml_estimate gap;

    for (size_t i = 0; i < count; i++) {
        gaps[i] = a->figures[i] - b->figures[i];
    }
    gap = nml_trimmed_mean(gaps, count);
    /*
     * Whole-number results can agree by chance, and then have no spread. In that case require every
     * round to have the same sign (gaps is now sorted).
     */
    if (gap.standard_error <= 1e-9 * fabs(gap.mean)) {
        return gap.mean > least && gaps[0] > 0;
    }
    return gap.mean >
           fmax(least, nml_critical_t(probability, gap.degrees_of_freedom) * gap.standard_error);
}

void nml_judge_trial(struct nml_measurement *trial, const struct nml_rounds *rounds, size_t count)
{
    struct nml_point *points = trial->points.items;
    const size_t candidates = trial->points.count;
    const bool higher = trial->conditions.higher_is_better == NML_YES;
    /* Any pair could be the best and the worst, so FALSE_ALARMS is divided among all pairs. */
    const double pairs = (double)candidates * ((double)candidates - 1) / 2;
    size_t best = 0;

    for (size_t i = 0; i < candidates; i++) {
        estimate(&rounds[i], count, &points[i]);
        best =
            (higher ? points[i].value > points[best].value : points[i].value < points[best].value)
                ? i
                : best;
    }
    for (size_t i = 0; count >= NML_LEAST_ROUNDS && candidates > 1 && i < candidates; i++) {
        const bool worse =
            is_surely_above(&rounds[higher ? best : i], &rounds[higher ? i : best], count,
                            FALSE_ALARMS / pairs, LEAST_DIFFERENCE * points[best].value);
        const enum nml_standing behind = worse ? NML_WORSE : NML_TIED;

        points[i].standing = i == best ? NML_BEST : behind;
    }
}
