#pragma once

#include "base/list.h"
#include "base/text.h"

/* Appends different names as "db[01-16,18],gw", which ClusterShell and Slurm expand again. */
void nml_host_range_write(const struct nml_strings *names, struct nml_text *out);
