/* Samples the threads, each in the way and for as long as it can afford. */
#pragma once

#include "workload/sharing/look.h"

/* What the kernel said when it refused; 0 where it did not. */
struct nml_refusals {
    int clock;
};

/*
 * Fills the evidence with threads and settled clues, and sharing with the active threads.
 * -ESRCH if the processes have all ended.
 */
int nml_gather_clues(const struct nml_service *service, const struct nml_pause *pause,
                     struct nml_evidence *evidence, struct nml_sharing *sharing,
                     struct nml_refusals *refusals);
