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
    NML_FACT_UNMITIGATED,
    NML_FACT_ISOLATED,
    NML_FACT_MOUNTS,
    NML_FACT_KERNEL,
    NML_FACT_COUNT,
};

struct nml_fact {
    /* NULL if the snapshot does not say. */
    char *text;
    /* Where less of it means a poorer host; otherwise 0. */
    double amount;
};

struct nml_fact_kind {
    const char *key;
    /* Both are to be translated. The second completes "it alone has", with the value. */
    const char *label;
    const char *having;
    void (*read)(const struct nml_snapshot *snapshot, struct nml_text *text, double *amount);
    enum nml_section section;
    /* An earlier fact that says the same better, or itself. */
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

/* The value, less what a list has in common with the other. */
struct nml_phrase nml_fact_against(enum nml_fact_id id, const char *value, const char *other);
