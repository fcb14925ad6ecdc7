/* The little of a snapshot that a fleet needs, so that thousands fit in memory. */
#pragma once

#include "fleet/facts.h"

struct nml_reading_of_gauge {
    /* NaN if it was not measured soundly. */
    double value;
    /* Half the recorded spread, as a share of the value; NaN if none was recorded. */
    double spread;
    /* Only readings with the same one are compared. */
    uint64_t method;
};

struct nml_profile {
    char *name;
    /* The file that it came from. */
    char *source;
    char *taken_at;
    struct nml_fact facts[NML_FACT_COUNT];
    struct nml_reading_of_gauge gauges[NML_GAUGE_COUNT];
    NML_LIST(struct nml_finding) findings;
    bool is_guest;
};

/*
 * Takes the findings out of a diagnosed snapshot. Without a name of its own, the host goes by its
 * source's. -EINVAL if the snapshot says nothing of any host. The profile must be released anyway.
 */
int nml_profile_make(struct nml_snapshot *snapshot, const char *source, struct nml_profile *profile,
                     struct nml_error *error);
void nml_profile_release(struct nml_profile *profile);
