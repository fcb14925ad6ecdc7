/* What the rules about full nodes share. */
#pragma once

#include "diagnose/check.h"

/* Whether programs allocate there by default: as far as is known, it has CPUs and plain memory. */
bool nml_node_is_ordinary(const struct nml_node *node);

/* The same, unless most of it has been put in huge page pools, which leaves it full on purpose. */
bool nml_node_is_for_all(const struct nml_node *node);

/* False if the machine is known to have only one node with memory. */
bool nml_may_spill(const struct nml_machine *machine);

/* Skips the check. The reason ends in a colon, and the command gives what the input lacks. */
void nml_skip_for_output(struct nml_check *check, const char *reason, const char *command);

/* Adds to the remedy a sentence and the command that starts a program on all nodes' memory. */
void nml_advise_spreading(struct nml_check *check, const char *sentence);
