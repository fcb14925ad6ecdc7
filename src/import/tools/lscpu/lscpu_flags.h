#pragma once

#include "import/paste.h"

/* Reads the CPU flags in `first`, and in the following lines if the terminal wrapped them. */
int nml_lscpu_read_flags(struct nml_paste *paste, const char *first);
