/* Identifies processors and virtual machines from the ids and names that firmware gives. */
#pragma once

#include "base/common.h"

/* From MIDR's implementer and part, in hexadecimal as Linux prints them. NULL if not known. */
const char *nml_arm_processor_name(const char *implementer, const char *part);

/* Whether SMBIOS's system vendor and product are those of a hypervisor. Either may be NULL. */
bool nml_platform_is_virtual(const char *vendor, const char *product);

/* Drops padding, and POWER's list of features after the name, in place. */
void nml_tidy_processor_name(char *name);
