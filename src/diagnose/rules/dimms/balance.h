/* Which modules to remove, move and add, so that every channel has the same amount of memory. */
#pragma once

#include "diagnose/rules/dimms/layout.h"

/*
 * Adds the steps to the remedy; they are the same for every finding, and clear them all. False if
 * the slots cannot be named, or if persistent memory has its own rules for them.
 */
bool nml_say_how_to_balance(struct nml_check *check, const struct nml_layout *layout);
