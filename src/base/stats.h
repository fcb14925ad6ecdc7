/* Order statistics, which a few wild samples cannot move. */
#pragma once

#include "base/common.h"

struct nml_summary {
    double median;
    /* The 10th and 90th percentiles. */
    double low;
    double high;
};

void nml_sort_values(double *values, size_t count);

/* The value below which this share of some sorted values lies. */
double nml_quantile(const double *sorted, size_t count, double share);

/* Sorts the values, of which there must be at least one. */
struct nml_summary nml_summarize(double *values, size_t count);

/* The mean without the lowest and the highest fifth, and how well it is known (Tukey and
 * McLaughlin). */
struct nml_estimate {
    double mean;
    double standard_error;
    int degrees_of_freedom;
};

/* Sorts the values, of which there must be at least two. */
struct nml_estimate nml_trimmed_mean(double *values, size_t count);

/* What Student's t exceeds, in either direction, with this probability. */
double nml_critical_t(double probability, int degrees_of_freedom);

/* Rounds to five significant digits, which is more than any figure here deserves. */
double nml_round_figure(double value);
