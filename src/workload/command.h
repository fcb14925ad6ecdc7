/* The command line of a program that was run, as it is saved in a snapshot. */
#pragma once

#include "model/measurement.h"

/* Saves all the words, which end with NULL, quoted for a POSIX shell. */
int nml_record_command(struct nml_conditions *conditions, char *const *words);
