/* For experiments that load the whole machine: a filled buffer near the threads of every node. */
#pragma once

#include "measure/probes/traffic.h"
#include "measure/runner/buffer.h"

struct nml_local_share {
    struct nml_idset cpus;
    struct nml_buffer buffer;
};

/* Starts as {0}. */
struct nml_local_memory {
    struct nml_idset cpus;
    NML_LIST(struct nml_local_share) shares;
    int64_t size_bytes;
    bool undersized;
};

/* A thread on every core of the scope, or --threads on each node. */
int nml_local_choose_cpus(struct nml_runner *runner, struct nml_idset *cpus);

/* CPUs of a node without memory use the buffer of the nearest node that has memory. */
int nml_local_open(struct nml_runner *runner, const struct nml_idset *cpus,
                   enum nml_traffic traffic, struct nml_local_memory *local);

/* Adds a buffer for these CPUs, on any node. */
int nml_local_add(struct nml_runner *runner, const struct nml_idset *cpus, int node,
                  int64_t size_bytes, struct nml_local_memory *local);

void nml_local_close(struct nml_runner *runner, struct nml_local_memory *local);

/* Assigns a slice of its buffer to each thread of the team that has one. */
int nml_local_assign(struct nml_runner *runner, const struct nml_local_memory *local,
                     const struct nml_idset *team, struct nml_traffic_source *source);

/* Records in a point the buffers' size, and whether they were too small or moved. */
void nml_local_mark(struct nml_runner *runner, const struct nml_local_memory *local,
                    struct nml_point *point);
