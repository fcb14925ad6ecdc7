#pragma once

#include "import/paste.h"

/* Reads the CPU flags that begin with first, and go on over as many lines as the terminal needed.
 */
int nml_lscpu_read_flags(struct nml_paste *paste, const char *first);
