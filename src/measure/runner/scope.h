/* Which CPUs and nodes an experiment uses. No I/O. */
#pragma once

#include "measure/request.h"
#include "model/host/machine.h"

/* The request narrowed to what exists and is allowed. No set is empty. */
struct nml_scope {
    struct nml_idset cpus;
    struct nml_idset cpu_nodes;
    struct nml_idset memory_nodes;
};

/* An impossible request gives -EINVAL, and a message with what is available. */
int nml_scope_resolve(const struct nml_machine *machine, const struct nml_request *request,
                      struct nml_scope *scope, struct nml_error *error);

/* Where a single-node experiment runs: on a node that has memory, if the scope has one. */
struct nml_home {
    int cpu_node;
    int memory_node;
    struct nml_idset cpus;
};

struct nml_home nml_scope_home(const struct nml_machine *machine, const struct nml_scope *scope);

/* Those of cpus that are on the node. */
struct nml_idset nml_cpus_on_node(const struct nml_machine *machine, const struct nml_idset *cpus,
                                  int node);

/* Those of cpus that share both an L3 and a node with cpu, which is always among them. */
struct nml_idset nml_neighbours_of(const struct nml_machine *machine, const struct nml_idset *cpus,
                                   int cpu);

/* -EINVAL if a node's usable CPUs are fewer than the threads asked for. */
int nml_check_threads(const struct nml_idset *usable, int node, int threads,
                      struct nml_error *error);

/*
 * Picks count of the candidates or, given NML_UNKNOWN, one on each core. It prefers separate cores
 * to SMT siblings, and performance and idle cores to others. It spreads over the L3 groups.
 */
int nml_pick_cpus(const struct nml_machine *machine, const struct nml_idset *candidates,
                  const struct nml_idset *occupied, int count, struct nml_idset *picked);
