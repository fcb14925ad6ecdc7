/* The hosts of a fleet while they are compared, and the steps of the comparison. */
#pragma once

#include "fleet/profile.h"

/* Among fewer hosts than this, no value counts as normal and so no host is an outlier. */
#define NML_LEAST_PEERS 4

struct nml_peer {
    const struct nml_profile *profile;
    /* Equal for hosts of one group. */
    size_t group;
    /* A bit for each gauge in which it is slow, and for each fact of which it has too little. */
    uint32_t slow;
    uint32_t short_of;
    /* A bit for each fact that its summary names as a cause, or that follows from such a fact. */
    uint32_t reported;
    /* By gauge: how many others measured it in the same way, and its ratio to the median. */
    int compared_with[NML_GAUGE_COUNT];
    double ratios[NML_GAUGE_COUNT];
    /* By fact: how many hosts of the group have its value, and how many of those are outliers. */
    int same_value[NML_FACT_COUNT];
    int outliers_with_same_value[NML_FACT_COUNT];
};

_Static_assert(NML_FACT_COUNT <= 32, "a peer has a bit for each fact");

/* As for qsort_r: left and right point into an array of pointers to peers. */
typedef int nml_peer_order(const void *left, const void *right, void *key);

static inline const struct nml_peer *nml_peer_at(const void *element)
{
    return *(struct nml_peer *const *)element;
}

void nml_peers_sort(struct nml_peer **peers, size_t count, nml_peer_order *order, void *key);

/* Of several with one name, the newest comes first. */
void nml_peers_sort_by_name(struct nml_peer **peers, size_t count);

/* How many peers in a row, from the first on, are equal in this order. count is at least 1. */
size_t nml_peers_run_length(struct nml_peer *const *peers, size_t count, nml_peer_order *order,
                            void *key);

/* Sets *range to their names, as in "db[01-16]". */
int nml_peers_range(struct nml_peer *const *peers, size_t count, char **range);

/* These two steps take the peers of one group in any order, and reorder them. */
int nml_find_slow_hosts(struct nml_peer **peers, size_t count, struct nml_host_group *group);
int nml_explain_outliers(struct nml_peer **peers, size_t count, struct nml_host_group *group);

/* This step takes all the peers, sorted by name. */
int nml_gather_findings(struct nml_peer **peers, size_t count, struct nml_fleet *fleet);
