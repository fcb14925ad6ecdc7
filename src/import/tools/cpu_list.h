/* Lists of CPUs as lscpu and numactl print them: "0-7,16-23", "0 1 2 3", "0-7, 16-23 (16)". */
#pragma once

#include "import/paste.h"

/* Whether a list ends in a separator, or in a number that is no larger than the one before it. */
bool nml_cpu_list_is_cut(const char *list, size_t length);

/*
 * Refuses a list that is cut off or contradicts its count. Text that is not a list leaves `cpus`
 * alone, with a note. A remark after the list is ignored.
 */
int nml_read_cpu_list(struct nml_paste *paste, const char *text, struct nml_idset *cpus);
