#include "base/stats.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;

    return (a > b) - (a < b);
}

void nml_sort_values(double *values, size_t count)
{
    qsort(values, count, sizeof(*values), compare_doubles);
}

double nml_quantile(const double *sorted, size_t count, double share)
{
    const double position = fmin(fmax(share, 0), 1) * (double)(count - 1);
    const size_t below = (size_t)position;
    const size_t above = NML_MIN(below + 1, count - 1);

    return sorted[below] + (position - (double)below) * (sorted[above] - sorted[below]);
}

struct nml_summary nml_summarize(double *values, size_t count)
{
    /* The median's rank is binomial, with a standard deviation of sqrt(count) / 2. */
    const double reach = 1.96 / (2 * sqrt((double)count));
    struct nml_summary summary;

    assert(count > 0);
    nml_sort_values(values, count);
    summary.median = nml_quantile(values, count, 0.5);
    summary.low = nml_quantile(values, count, 0.1);
    summary.high = nml_quantile(values, count, 0.9);
    summary.uncertainty =
        (nml_quantile(values, count, 0.5 + reach) - nml_quantile(values, count, 0.5 - reach)) /
        (2 * summary.median);
    return summary;
}

double nml_round_figure(double value)
{
    double scale;

    if (!isnormal(value)) {
        return value;
    }
    scale = pow(10, 4 - floor(log10(fabs(value))));
    return round(value * scale) / scale;
}
