/* Small helpers that rules of several categories share. */
#pragma once

#include "analyze/trust.h"

struct nml_range {
    double low;
    double high;
    int count;
};

void nml_range_add(struct nml_range *range, double value);

/* The reliable figures from each of the nodes to its own memory. matrix may be NULL. */
struct nml_range nml_local_range(const struct nml_measurement *matrix,
                                 const struct nml_idset *nodes);

/* Appends an item to a list, after separator unless it is the first. */
void nml_add_item(struct nml_text *list, const char *separator, const char *item);
