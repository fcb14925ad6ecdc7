/* The small part of a snapshot that a fleet needs, so that thousands of hosts fit in memory. */
#pragma once

#include "fleet/facts.h"

struct nml_gauge_reading {
    /* NaN if it was not measured, or is unreliable. */
    double value;
    /* Half the recorded spread, as a share of the value; NaN if none was recorded. */
    double spread;
    /* Only readings with the same method are compared. */
    uint64_t method;
    /* The part of that which does not depend on the machine: nml_method_of its measurement. */
    uint64_t test;
};

struct nml_profile {
    char *name;
    /* The file that it came from. */
    char *source;
    char *taken_at;
    /* nml_later_release_warning of its snapshot, or NULL. */
    char *warning;
    struct nml_fact facts[NML_FACT_COUNT];
    struct nml_gauge_reading gauges[NML_GAUGE_COUNT];
    NML_LIST(struct nml_finding) findings;
    struct nml_strings ignored_findings;
    char *verdict_reason;
    enum nml_verdict verdict;
    bool is_guest;
    /* The snapshot gave the name, so another of that name is the same host. */
    bool names_itself;
    /* It is one of several in its file. */
    bool is_excerpt;
};

/* The profile of a host that was left out is all zero. */
struct nml_profiles {
    struct nml_profile *items;
    size_t count;
    bool unknown;
};

/* Fills NML_GAUGE_COUNT readings. */
void nml_gauges_read(const struct nml_snapshot *snapshot, struct nml_gauge_reading *gauges);

/*
 * Moves the findings out of a diagnosed snapshot. A host without a name is named after its source.
 * -EINVAL if the snapshot describes no host. The profile must be released even after a failure.
 */
int nml_profile_make(struct nml_snapshot *snapshot, const char *source, struct nml_profile *profile,
                     struct nml_error *error);
void nml_profile_release(struct nml_profile *profile);
