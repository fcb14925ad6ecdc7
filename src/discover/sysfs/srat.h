/* ACPI's tables of nodes, the SRAT, and of the distances between them, the SLIT. */
#pragma once

#include "model/host/settings.h"

/* How many proximity domains have an enabled CPU; NML_UNKNOWN if the table is malformed. */
int nml_srat_count_cpu_domains(const unsigned char *table, size_t length);

/* Leaves slit unknown if the table is malformed. */
void nml_slit_summarize(const unsigned char *table, size_t length, struct nml_slit *slit);
