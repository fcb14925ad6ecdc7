#include "diagnose/tunables.h"

#include <string.h>

static const struct {
    const char *id;
    nml_tweaker *add;
} tweakers[] = {
    {"cpu-frequency-scaling", nml_tweak_frequency},
    {"boost-off", nml_tweak_boost},
    {"irqs-far-from-device", nml_tweak_irqs},
};

int nml_add_tweak(struct nml_tweaks *tweaks, struct nml_tweak tweak)
{
    struct nml_tweak *added = NML_LIST_ADD(tweaks);

    if (!added) {
        return -ENOMEM;
    }
    *added = tweak;
    return 0;
}

int nml_find_tweaks(const struct nml_snapshot *snapshot, struct nml_tweaks *tweaks)
{
    int rc = 0;

    NML_FOR_EACH (finding, snapshot->findings) {
        for (size_t i = 0; rc == 0 && i < NML_COUNT(tweakers); i++) {
            if (strcmp(finding->id, tweakers[i].id) == 0) {
                rc = tweakers[i].add(snapshot, finding, tweaks);
            }
        }
    }
    return rc;
}
