#include "base/stats.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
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
    struct nml_summary summary;

    assert(count > 0);
    nml_sort_values(values, count);
    summary.median = nml_quantile(values, count, 0.5);
    summary.low = nml_quantile(values, count, 0.1);
    summary.high = nml_quantile(values, count, 0.9);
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

struct nml_estimate nml_trimmed_mean(double *values, size_t count)
{
    const size_t cut = count / 5;
    const double kept = (double)(count - 2 * cut);
    double sum = 0;
    double clamped_mean;
    double squares = 0;

    nml_sort_values(values, count);
    for (size_t i = cut; i < count - cut; i++) {
        sum += values[i];
    }
    clamped_mean = (sum + (double)cut * (values[cut] + values[count - cut - 1])) / (double)count;
    for (size_t i = 0; i < count; i++) {
        squares +=
            pow(fmin(fmax(values[i], values[cut]), values[count - cut - 1]) - clamped_mean, 2);
    }
    return (struct nml_estimate){sum / kept, sqrt(squares / (kept * (kept - 1))), (int)kept - 1};
}

/* The probability that |t| is below sqrt(degrees) tan(angle): Abramowitz and Stegun, 26.7.3 and 4.
 */
static double t_within(double angle, int degrees)
{
    const bool odd = degrees % 2;
    const double cosine = cos(angle);
    double term = odd ? cosine : 1;
    double sum = 0;

    for (int power = odd; power <= degrees - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double nml_critical_t(double probability, int degrees_of_freedom)
{
    double low = 0;
    double high = M_PI_2;

    for (int i = 0; i < 50; i++) {
        const double middle = (low + high) / 2;

        *(t_within(middle, degrees_of_freedom) < 1 - probability ? &low : &high) = middle;
    }
    return sqrt(degrees_of_freedom) * tan(high);
}
