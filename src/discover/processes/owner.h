/* The unit or container that a process is in, from the text of its /proc/PID/cgroup alone. */
#pragma once

#include "model/programs/process.h"

/* Fills the path, the unit, the container, its runtime and its pod, as far as they apply. */
int nml_name_cgroup(const char *membership, struct nml_cgroup *cgroup);

/*
 * Whether a unit, cgroup or container selects the process. If so, `found` becomes the cgroup of the
 * unit, or the whole id of the container or pod, so that two that match can be told apart.
 */
bool nml_cgroup_matches(const char *membership, const struct nml_selector *selector,
                        struct nml_phrase *found);
