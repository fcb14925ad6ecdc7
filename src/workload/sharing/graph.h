/* Weighs the clues into pairs of threads. */
#pragma once

#include "workload/sharing/windows.h"

int nml_weigh_pairs(const struct nml_evidence *evidence, const struct nml_windows *windows,
                    struct nml_sharing *sharing);
