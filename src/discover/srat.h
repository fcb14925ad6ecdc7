/* ACPI's System Resource Affinity Table, in which firmware lists the nodes. */
#pragma once

#include "base/common.h"

/* How many proximity domains hold an enabled CPU; NML_UNKNOWN if the table is malformed. */
int nml_srat_count_cpu_domains(const unsigned char *table, size_t length);
