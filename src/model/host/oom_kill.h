/* Processes that the kernel killed because some nodes were full, rather than a cgroup or the host.
 */
#pragma once

#include "model/schema.h"

#define NML_MOST_OOM_KILLS 32

enum nml_confinement {
    NML_CONFINEMENT_UNKNOWN,
    NML_BY_POLICY,
    NML_BY_CPUSET,
};

struct nml_oom_kill {
    /* What kept an allocation to these nodes. The process that made it need not be the victim. */
    enum nml_confinement confined_by;
    struct nml_idset nodes;
    /* An old kernel does not say so itself, and its cpuset may have had every node. */
    bool inferred;
    /* The cpuset's name; or its path, which begins with a slash. */
    char *cpuset;
    /* The victim. */
    int pid;
    char *name;
    int64_t anonymous_bytes;
    /* When the snapshot was taken. A paste does not say. */
    int64_t age_seconds;
    struct json_t *foreign;
};

/* The oldest comes first. */
struct nml_oom_kills {
    struct nml_oom_kill *items;
    size_t count;
    bool unknown;
};

extern const struct nml_schema nml_oom_kill_schema;

/* Moves a kill to the list's end, unless it is listed already. A full list loses its oldest. */
int nml_oom_kills_take(struct nml_oom_kills *kills, struct nml_oom_kill *kill);
