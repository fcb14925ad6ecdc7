#include "analyze/gain.h"

#include <math.h>

#include "base/stats.h"

#define BEYOND_INTERVAL 0.05
/* Less may only be the luck of where the threads were found, which no number of rounds evens out.
 */
#define LEAST_GAIN 1.05
#define LEAST_BOUND 1.02
/* A wider interval does not show a tie. */
#define WIDEST_TIE 1.5
/* For a window without any progress. */
#define LARGEST_RATIO 100.0

void nml_gains_add(struct nml_gains *gains, double old_rate, double new_rate)
{
    if (old_rate + new_rate > 0 && gains->count < NML_MOST_GAIN_ROUNDS) {
        const double least = fmax(old_rate, new_rate) / LARGEST_RATIO;

        gains->logs[gains->count++] = log(fmax(new_rate, least) / fmax(old_rate, least));
    }
}

static double rounded(double logarithm)
{
    return round(1000 * exp(logarithm)) / 1000;
}

void nml_judge_gains(const struct nml_gains *gains, size_t rivals, struct nml_proposal *placement)
{
    struct nml_gains sorted = *gains;
    struct nml_estimate estimate;
    double margin;

    placement->rounds = (int)gains->count;
    placement->verdict = NML_EFFECT_UNKNOWN;
    placement->doubt = NML_DOUBT_CUT_SHORT;
    if (gains->count < NML_LEAST_GAIN_ROUNDS) {
        return;
    }
    estimate = nml_trimmed_mean(sorted.logs, sorted.count);
    margin = estimate.standard_error *
             nml_critical_t(BEYOND_INTERVAL / (double)rivals, estimate.degrees_of_freedom);
    placement->gain = rounded(estimate.mean);
    placement->low = rounded(estimate.mean - margin);
    placement->high = rounded(estimate.mean + margin);
    placement->doubt = NML_NO_DOUBT;
    if (placement->low > LEAST_BOUND && placement->gain >= LEAST_GAIN) {
        placement->verdict = NML_FASTER;
    } else if (placement->high < 1 / LEAST_BOUND && placement->gain <= 1 / LEAST_GAIN) {
        placement->verdict = NML_SLOWER;
    } else if (placement->high <= WIDEST_TIE * placement->low) {
        placement->verdict = NML_NO_DIFFERENT;
    } else {
        placement->doubt = NML_DOUBT_NOISY;
    }
}
