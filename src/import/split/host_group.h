/* clush -b and dshbak -c print an output once for all the hosts that gave it. */
#pragma once

#include "base/list.h"

/*
 * Adds the hosts of such a heading, "db[01-03,07],web1 (5)" under a rule, to an empty list. The
 * list stays empty for any other line, and for more than `most` hosts.
 */
int nml_read_host_group(const char *line, const char *previous, size_t most,
                        struct nml_strings *hosts);
