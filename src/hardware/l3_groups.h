/* How many L3 groups an AMD or Hygon server has. lscpu before 2.37 gives only a size. */
#pragma once

#include "model/host/machine.h"

/* The machine's own count, or one that its processor's design makes certain; or NML_UNKNOWN. */
int nml_l3_group_count(const struct nml_machine *machine);

/* The fewest groups that can hold the machine's cores. 0 if that is unknown. */
int nml_fewest_l3_groups(const struct nml_machine *machine);
