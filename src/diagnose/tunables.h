/* The remedies that can be applied while the machine runs, as values for files of the kernel. */
#pragma once

#include "model/snapshot.h"

enum nml_tweak_kind {
    NML_TWEAK_GOVERNOR,
    NML_TWEAK_ENERGY_PREFERENCE,
    NML_TWEAK_BOOST,
    NML_TWEAK_NO_TURBO,
    NML_TWEAK_IRQ,
};

struct nml_tweak {
    enum nml_tweak_kind kind;
    /* The one that it cures, in the snapshot. */
    const struct nml_finding *finding;
    /* The CPU or the IRQ. */
    int id;
    /* For an IRQ: where to route it, and whose it is. */
    int cpu;
    const struct nml_device *device;
};

struct nml_tweaks {
    struct nml_tweak *items;
    size_t count;
    bool unknown;
};

/* For the findings that a diagnosed snapshot has, in their order. The items are the caller's to
 * free. */
int nml_find_tweaks(const struct nml_snapshot *snapshot, struct nml_tweaks *tweaks);

/* Its steps, each beside the rule that it serves. */
int nml_add_tweak(struct nml_tweaks *tweaks, struct nml_tweak tweak);
typedef int nml_tweaker(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                        struct nml_tweaks *tweaks);
nml_tweaker nml_tweak_frequency;
nml_tweaker nml_tweak_boost;
nml_tweaker nml_tweak_irqs;
