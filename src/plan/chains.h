/* CPUs for the stages of a pipeline, such that each is at a given distance from the next. */
#pragma once

#include "model/snapshot.h"

#define NML_MOST_STAGES 64

struct nml_stages {
    int cpus[NML_MOST_STAGES];
    int count;
    enum nml_arrangement arrangement;
};

/* From SMT siblings to different sockets. */
#define NML_MOST_CHAINS 6

/*
 * Finds a chain of that many stages for each distance that the usable CPUs offer, on idle ones if
 * it can. Returns how many, or -ENOMEM.
 */
int nml_find_chains(const struct nml_machine *machine, const struct nml_idset *usable,
                    const struct nml_idset *occupied, int stages, struct nml_stages *chains);
