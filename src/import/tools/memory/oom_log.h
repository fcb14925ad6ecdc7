/* The kernel's reports of processes killed for lack of memory, from a paste or from its own log. */
#pragma once

#include "model/host/oom_kill.h"

struct nml_oom_reader {
    struct nml_oom_kills *kills;
    /* What the lines of the report so far have said. */
    struct nml_oom_kill kill;
    bool begun;
    /* The kernel has named the constraint itself, or the limit was a cgroup's. */
    bool settled;
    struct nml_idset policy_nodes;
    struct nml_idset cpuset_nodes;
    struct nml_idset full_nodes;
    struct nml_idset free_nodes;
    /* Kills at a cgroup's limit, or with every node full. */
    int other_kills;
};

void nml_oom_reader_start(struct nml_oom_reader *reader, struct nml_oom_kills *kills);

/* Returns 1 if the line is part of a report, 0 if not, and -EINVAL if it is cut too short. */
int nml_oom_reader_take(struct nml_oom_reader *reader, const char *line, int64_t age_seconds);

/* Adds a report that has no last line, and releases the reader. */
int nml_oom_reader_finish(struct nml_oom_reader *reader);
