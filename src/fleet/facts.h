/* What two hosts, or one host at two times, can differ in. */
#pragma once

#include "model/snapshot.h"

/* The likeliest cause of a slow host comes first. */
enum nml_fact_id {
    NML_FACT_MODEL,
    NML_FACT_SOCKETS,
    NML_FACT_VIRTUAL,
    NML_FACT_CHANNELS,
    NML_FACT_MODULES,
    NML_FACT_MEMORY,
    NML_FACT_NODE_MEMORY,
    NML_FACT_DIMM_SPEED,
    NML_FACT_NODES,
    NML_FACT_CORES,
    NML_FACT_CPUS,
    NML_FACT_L3,
    NML_FACT_LINKS,
    NML_FACT_DEVICES,
    NML_FACT_GOVERNOR,
    NML_FACT_BOOST,
    NML_FACT_OPTIONS,
    NML_FACT_IOMMU,
    NML_FACT_HUGE_PAGES,
    NML_FACT_BALANCING,
    NML_FACT_ZONE_RECLAIM,
    NML_FACT_HUGE_POOLS,
    NML_FACT_UNMITIGATED,
    NML_FACT_ISOLATED,
    NML_FACT_MOUNTS,
    NML_FACT_KERNEL,
    NML_FACT_COUNT,
};

struct nml_fact {
    /* NULL if the snapshot does not say. */
    char *text;
    /* A quantity, if having less of it is a fault; otherwise 0. */
    double amount;
};

struct nml_fact_kind {
    const char *key;
    /* To be translated, like the two clauses. */
    const char *label;
    /* For a fact that can slow a host: the clause that names it as the cause, with one "%s". */
    const char *has;
    /* The same for a list from which words are only missing. */
    const char *lacks;
    void (*read)(const struct nml_snapshot *snapshot, struct nml_text *text, double *amount);
    enum nml_section section;
    /* An earlier fact whose difference explains a difference in this one; otherwise this fact. */
    enum nml_fact_id follows_from;
    /* The text is a set of words, of which only those that differ are worth showing. */
    bool is_list;
    /* Whether it can slow memory, and RDMA. */
    bool slows_memory;
    bool slows_rdma;
};

extern const struct nml_fact_kind nml_fact_kinds[NML_FACT_COUNT];

int nml_facts_read(const struct nml_snapshot *snapshot, struct nml_fact *facts);
void nml_facts_release(struct nml_fact *facts);

/* False if either is unknown. */
bool nml_facts_differ(const struct nml_fact *a, const struct nml_fact *b);

/*
 * Sets *only_a and *only_b to whole copies of two known values; of a list, to the words that the
 * other lacks. The caller frees both, also after a failure.
 */
int nml_fact_contrast(enum nml_fact_id id, const struct nml_fact *a, const struct nml_fact *b,
                      char **only_a, char **only_b);
