/* What the rules about DIMMs share. */
#pragma once

#include "diagnose/check.h"

/* Whether some slots, or their sizes, may be missing. */
bool nml_slots_are_partial(const struct nml_machine *machine);

/* As after `grep Size`. Nothing then shows which DIMMs share a channel. */
bool nml_slots_are_nameless(const struct nml_machine *machine);
void nml_check_skip_nameless(struct nml_check *check);

/* In a finding that rests on which slot has which DIMM. There must be slots. */
enum nml_confidence nml_slots_confidence(const struct nml_machine *machine);

/* Whether there are real DIMMs to judge. If not, the check is skipped with the reason. */
bool nml_check_has_dimms(struct nml_check *check);

/* Whether the slot has a module, other than persistent memory. */
bool nml_is_dram(const struct nml_dimm *dimm);

/* "socket 1", or "the machine" for NML_UNKNOWN. */
struct nml_phrase nml_socket_phrase(int socket);
