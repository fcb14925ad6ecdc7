/* Finds a number in a program's output. */
#pragma once

#include <regex.h>

#include "base/error.h"

struct nml_metric {
    regex_t pattern;
    /* From the last line that matched; NaN if none has. */
    double figure;
};

int nml_metric_open(struct nml_metric *metric, const char *pattern, struct nml_error *error);
void nml_metric_close(struct nml_metric *metric);

/*
 * Takes the first number in the pattern's first group, or in the whole match if it has no group.
 * The line comes from an nml_child, so it is shorter than NML_LONGEST_LINE.
 */
void nml_metric_read_line(void *metric, const char *line);
