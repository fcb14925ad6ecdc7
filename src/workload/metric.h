/* Finds a number in a program's output, and refuses one that it might misread. */
#pragma once

#include <regex.h>

#include "base/error.h"
#include "base/string.h"

struct nml_metric {
    const char *source;
    regex_t pattern;
    /* These four are of the last line that matched. The figure is NaN if none has. */
    double figure;
    struct nml_phrase line;
    struct nml_phrase unit;
    /* Why the figure cannot be trusted, or NULL. */
    const char *doubt;
    /* That of the earlier runs. */
    struct nml_phrase known_unit;
};

/* The pattern must outlive the metric. */
int nml_metric_open(struct nml_metric *metric, const char *pattern, struct nml_error *error);
void nml_metric_close(struct nml_metric *metric);

/*
 * Takes the first number in the pattern's first group, or in the whole match if it has no group.
 * Colours are ignored.
 */
void nml_metric_read_line(void *metric, const char *raw);

/*
 * Ends a run. The figure is NaN if no line had one. -EDOM if it might be misread, or has another
 * unit than in an earlier run.
 */
int nml_metric_take(struct nml_metric *metric, double *figure, struct nml_error *error);

/* The same, but -ECHILD if there is no usable figure. last_words are the program's, or empty. */
int nml_metric_of_run(struct nml_metric *metric, const struct nml_phrase *last_words,
                      double *figure, struct nml_error *error);
