/* The remedies that can be applied while the machine runs, as values for files of the kernel. */
#pragma once

#include "model/snapshot.h"

enum nml_tunable_kind {
    NML_TUNABLE_GOVERNOR,
    NML_TUNABLE_ENERGY_PREFERENCE,
    NML_TUNABLE_BOOST,
    NML_TUNABLE_NO_TURBO,
    NML_TUNABLE_IRQ,
    NML_TUNABLE_ZONE_RECLAIM,
};

struct nml_tunable {
    enum nml_tunable_kind kind;
    /* The finding that it clears, in the snapshot. */
    const struct nml_finding *finding;
    /* The CPU or the IRQ. */
    int id;
    /* For an IRQ: where to route it, and whose it is. */
    int cpu;
    const struct nml_device *device;
};

struct nml_tunables {
    struct nml_tunable *items;
    size_t count;
    bool unknown;
};

/* For the findings of a diagnosed snapshot, in their order. The caller frees the items. */
int nml_find_tunables(const struct nml_snapshot *snapshot, struct nml_tunables *tunables);

/* Whether the rule with this id can give any. */
bool nml_rule_has_tunables(const char *id);

/* For a rule's find_tunables. */
int nml_add_tunable(struct nml_tunables *tunables, struct nml_tunable tunable);
