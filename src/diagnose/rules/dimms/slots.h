/* What the rules about DIMMs share. */
#pragma once

#include "diagnose/check.h"

/* Whether there are real DIMMs to judge. If not, the check is skipped with the reason. */
bool nml_check_has_dimms(struct nml_check *check);

/* Whether the slot has a module, other than persistent memory. */
bool nml_is_dram(const struct nml_dimm *dimm);

/* "socket 1", or "the machine" for NML_UNKNOWN. */
struct nml_phrase nml_socket_phrase(int socket);
