/* Finds the peaks of a smoothed histogram. The points are percentiles, so have equal weight. */
#include "analyze/analyze.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"

#define GRID 400

/* The smoothing width, as a share of the latency. Lines of one node differ by a few per cent. */
#define LEAST_BLUR 0.035
#define BLUR_PER_TIMER_STEP 0.6

/*
 * Two peaks are separate modes only if the dip between them is below this share of the lower peak.
 * A mode must contain at least LEAST_SHARE of the points.
 */
#define DEEPEST_DIP 0.7
#define LEAST_SHARE 0.05

struct density {
    double first_log;
    double step_log;
    double heights[GRID];
};

static void estimate(const double *sorted, size_t count, double timer_step_ns,
                     struct density *density)
{
    density->first_log = log(sorted[0]);
    density->step_log = (log(sorted[count - 1]) - density->first_log) / (GRID - 1);
    for (size_t x = 0; x < GRID; x++) {
        density->heights[x] = 0;
        for (size_t i = 0; i < count; i++) {
            const double blur = fmax(LEAST_BLUR, BLUR_PER_TIMER_STEP * timer_step_ns / sorted[i]);
            const double away =
                (density->first_log + (double)x * density->step_log - log(sorted[i])) / blur;

            density->heights[x] += exp(-away * away / 2) / blur;
        }
    }
}

/* From *x on, the latency at the bottom of the next real dip; infinity if there is none. */
static double next_dip_ns(const struct density *density, size_t *x)
{
    const double *heights = density->heights;
    size_t peak = *x;
    size_t bottom = *x;

    for (; *x < GRID; (*x)++) {
        if (heights[bottom] < DEEPEST_DIP * fmin(heights[peak], heights[*x])) {
            return exp(density->first_log + (double)bottom * density->step_log);
        }
        if (heights[*x] >= heights[peak]) {
            peak = bottom = *x;
        } else if (heights[*x] < heights[bottom]) {
            bottom = *x;
        }
    }
    return INFINITY;
}

static int add_modes(struct nml_measurement *distribution, double *sorted, size_t count)
{
    struct density density;
    size_t x = 0;

    estimate(sorted, count, distribution->conditions.timer_step_ns, &density);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const double dip_ns = next_dip_ns(&density, &x);
        struct nml_group *mode;

        while (end < count && sorted[end] < dip_ns) {
            end++;
        }
        if ((double)(end - first) < LEAST_SHARE * (double)count) {
            continue;
        }
        mode = nml_record_add(&nml_group_schema, &distribution->modes);
        if (!mode) {
            return -ENOMEM;
        }
        mode->value = nml_round_figure(nml_summarize(sorted + first, end - first).median);
        mode->share = round(100 * (double)(end - first) / (double)count) / 100;
    }
    return 0;
}

int nml_find_modes(struct nml_measurement *distribution)
{
    size_t count;
    double *values = nml_sorted_values(distribution, &count);
    int rc = 0;

    if (!values) {
        return -ENOMEM;
    }
    distribution->modes.unknown = false;
    if (count > 0 && !(distribution->conditions.timer_step_ns > NML_COARSEST_TIMER_NS)) {
        rc = add_modes(distribution, values, count);
    }
    free(values);
    return rc;
}
