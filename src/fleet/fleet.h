#pragma once

#include "fleet/profile.h"

/* A profile without a name is passed over. Of several of one host, the newest counts. */
int nml_fleet_compare(const struct nml_profile *profiles, size_t count, struct nml_fleet *fleet);

/* A host, while its fleet is being compared. */
struct nml_peer {
    const struct nml_profile *profile;
    /* Equal for hosts of one group. */
    size_t group;
    /* A bit for each gauge in which it is slow, and for each fact of which it has too little. */
    uint32_t slow;
    uint32_t short_of;
    /* A bit for each fact that was named as a cause. */
    uint32_t blamed;
    /* By gauge: how many others measured it in the same way, and its ratio to their median. */
    int rivals[NML_GAUGE_COUNT];
    double ratios[NML_GAUGE_COUNT];
    /* By fact: how many of the group have its value, and how many of those are outliers. */
    int sharers[NML_FACT_COUNT];
    int outlying_sharers[NML_FACT_COUNT];
};

_Static_assert(NML_FACT_COUNT <= 32, "a peer has a bit for each fact");

/* The steps. A group's peers come in any order, and are left in any. */
int nml_find_slow_hosts(struct nml_peer **peers, size_t count, struct nml_host_group *group);
int nml_explain_outliers(struct nml_peer **peers, size_t count, struct nml_host_group *group);

/* This one takes all the peers, in the order of their names. */
int nml_gather_findings(struct nml_peer **peers, size_t count, struct nml_fleet *fleet);

int nml_peers_range(struct nml_peer *const *peers, size_t count, char **range);

/* For qsort. */
int nml_compare_peer_names(const void *left, const void *right);
