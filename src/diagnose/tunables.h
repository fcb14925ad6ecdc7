/* The remedies that can be applied while the machine runs, as values for files of the kernel. */
#pragma once

#include "model/snapshot.h"

enum nml_tunable_kind {
    NML_TUNABLE_GOVERNOR,
    NML_TUNABLE_ENERGY_PREFERENCE,
    NML_TUNABLE_BOOST,
    NML_TUNABLE_NO_TURBO,
    NML_TUNABLE_IRQ,
};

struct nml_tunable {
    enum nml_tunable_kind kind;
    /* The one that it cures, in the snapshot. */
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

/* For the findings that a diagnosed snapshot has, in their order. The items are the caller's to
 * free. */
int nml_find_tunables(const struct nml_snapshot *snapshot, struct nml_tunables *tunables);

/* Its steps, each beside the rule that it serves. */
int nml_add_tunable(struct nml_tunables *tunables, struct nml_tunable tunable);
typedef int nml_tunable_finder(const struct nml_snapshot *snapshot,
                               const struct nml_finding *finding, struct nml_tunables *tunables);
nml_tunable_finder nml_tune_frequency;
nml_tunable_finder nml_tune_boost;
nml_tunable_finder nml_tune_irqs;
