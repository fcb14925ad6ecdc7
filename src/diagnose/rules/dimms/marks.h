/* The slots that a finding is about, so that a drawing can mark what the rule has judged. */
#pragma once

#include "model/snapshot.h"

/* Adds their indices in the machine's DIMMs; none for other findings, or where it is unknown. */
int nml_mark_slots(const struct nml_snapshot *snapshot, const struct nml_finding *finding,
                   struct nml_idset *slots);
