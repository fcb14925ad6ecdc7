#include "model/host/oom_kill.h"

#include <errno.h>
#include <string.h>

static const char *const confinements[] = {
    [NML_BY_POLICY] = "memory-policy",
    [NML_BY_CPUSET] = "cpuset",
};
static const struct nml_names confinement_names = NML_NAMES(confinements);

static const struct nml_field fields[] = {
    NML_ENUM_FIELD(nml_oom_kill, confined_by, NML_REQUIRED, confinement_names),
    NML_FIELD(nml_oom_kill, nodes, NML_REQUIRED),
    NML_FIELD(nml_oom_kill, inferred, NML_OPTIONAL),
    NML_FIELD(nml_oom_kill, cpuset, NML_OPTIONAL),
    NML_FIELD(nml_oom_kill, pid, NML_NULLABLE),
    NML_FIELD(nml_oom_kill, name, NML_NULLABLE),
    NML_FIELD(nml_oom_kill, anonymous_bytes, NML_NULLABLE),
    NML_FIELD(nml_oom_kill, age_seconds, NML_NULLABLE),
};
const struct nml_schema nml_oom_kill_schema = NML_SCHEMA(nml_oom_kill, fields, NML_MOST_OOM_KILLS);

int nml_oom_kills_take(struct nml_oom_kills *kills, struct nml_oom_kill *kill)
{
    struct nml_oom_kill *added;

    NML_FOR_EACH (known, *kills) {
        if (known->pid == kill->pid && nml_string_compare(known->name, kill->name) == 0 &&
            nml_idset_equals(&known->nodes, &kill->nodes)) {
            return nml_record_adopt(&nml_oom_kill_schema, known, kill);
        }
    }
    if (kills->count >= NML_MOST_OOM_KILLS) {
        nml_record_discard(&nml_oom_kill_schema, kills->items);
        memmove(kills->items, kills->items + 1, --kills->count * sizeof(*kills->items));
    }
    added = NML_LIST_ADD(kills);
    if (!added) {
        return -ENOMEM;
    }
    *added = *kill;
    nml_record_init(&nml_oom_kill_schema, kill);
    return 0;
}
