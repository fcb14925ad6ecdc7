#include "diagnose/tunables.h"

#include "diagnose/check.h"

int nml_add_tunable(struct nml_tunables *tunables, struct nml_tunable tunable)
{
    struct nml_tunable *added = NML_LIST_ADD(tunables);

    if (!added) {
        return -ENOMEM;
    }
    *added = tunable;
    return 0;
}

bool nml_rule_has_tunables(const char *id)
{
    const struct nml_rule *rule = nml_rule_by_id(id);

    return rule && rule->find_tunables;
}

int nml_find_tunables(const struct nml_snapshot *snapshot, struct nml_tunables *tunables)
{
    int rc = 0;

    NML_FOR_EACH (finding, snapshot->findings) {
        if (rc == 0 && nml_rule_has_tunables(finding->id)) {
            rc = nml_rule_by_id(finding->id)->find_tunables(snapshot, finding, tunables);
        }
    }
    return rc;
}
