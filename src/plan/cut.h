/* Cuts a group of threads that is too big for one L3 group into the fewest pieces. */
#pragma once

#include "model/programs/sharing.h"

struct nml_cut_member {
    const struct nml_sharer *thread;
    /* In CPUs. */
    double demand;
    /* The result, from 0. */
    size_t piece;
};

/* No piece demands more than capacity, unless one thread does. Returns how many there are. */
int nml_cut_group(const struct nml_sharing *sharing, struct nml_cut_member *members, size_t count,
                  double capacity);
