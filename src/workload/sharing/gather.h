/* Samples the threads, each in the way and for as long as it can afford. */
#pragma once

#include "workload/sharing/look.h"

/*
 * Fills the evidence with threads and settled clues, and sharing with the active threads.
 * -ESRCH if the processes have all ended. If the kernel refuses the sampling clock, clock_refusal
 * receives its error.
 */
int nml_gather_clues(const struct nml_service *service, const struct nml_pause *pause,
                     struct nml_evidence *evidence, struct nml_sharing *sharing,
                     int *clock_refusal);
