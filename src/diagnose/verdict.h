/* Whether enough was checked for an all-clear and, if not, what would settle the rest. */
#pragma once

#include "model/snapshot.h"

/* Sets verdict and verdict_reason from the findings, and the passed and skipped checks. */
int nml_give_verdict(struct nml_snapshot *snapshot);

/* Whether only the rules about processes ran, so that the verdict says nothing of the machine. */
bool nml_verdict_is_of_processes(const struct nml_snapshot *snapshot);
