/* What torchrun, mpirun or Slurm tells a rank through its environment. */
#pragma once

#include "base/error.h"
#include "os/root.h"

struct nml_rank {
    /* Among the ranks of this host; NML_UNKNOWN without a launcher. */
    int index;
    /* NML_UNKNOWN if the launcher does not say. */
    int count;
    const char *variable;
};

/* -EINVAL if there is no launcher, or its variable is no number. */
int nml_find_rank(struct nml_rank *rank, struct nml_error *error);

/* The CPUs that all ranks of this host share, whatever the launcher has bound this one to. */
struct nml_idset nml_cpus_of_all_ranks(const struct nml_root *root, const struct nml_rank *rank,
                                       const struct nml_idset *own);

/* Whether Slurm has given this rank CPUs that no other rank has. */
bool nml_has_own_cpus(const struct nml_rank *rank);
