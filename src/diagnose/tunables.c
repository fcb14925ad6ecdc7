#include "diagnose/tunables.h"

#include <string.h>

static const struct {
    const char *id;
    nml_tunable_finder *add;
} tunable_finders[] = {
    {"cpu-frequency-scaling", nml_tune_frequency},
    {"boost-off", nml_tune_boost},
    {"irqs-far-from-device", nml_tune_irqs},
};

int nml_add_tunable(struct nml_tunables *tunables, struct nml_tunable tunable)
{
    struct nml_tunable *added = NML_LIST_ADD(tunables);

    if (!added) {
        return -ENOMEM;
    }
    *added = tunable;
    return 0;
}

int nml_find_tunables(const struct nml_snapshot *snapshot, struct nml_tunables *tunables)
{
    int rc = 0;

    NML_FOR_EACH (finding, snapshot->findings) {
        for (size_t i = 0; rc == 0 && i < NML_COUNT(tunable_finders); i++) {
            if (strcmp(finding->id, tunable_finders[i].id) == 0) {
                rc = tunable_finders[i].add(snapshot, finding, tunables);
            }
        }
    }
    return rc;
}
