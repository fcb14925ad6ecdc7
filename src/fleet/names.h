/* Names for the hosts whose data does not name them. */
#pragma once

#include "fleet/profile.h"
#include "import/excerpt.h"

/* "db01" for db01.txt; and for db01/numa.txt, whose own name is only a topic. */
struct nml_phrase nml_host_of_path(const char *text);

/* Whether both are parts of one host's text: db01/lscpu.txt and db01/mlc.txt. */
bool nml_paths_share_host(const char *a, const char *b);

/* Renames the profile of a file's Nth machine, and adds "#N" to its source. */
int nml_profile_name_excerpt(struct nml_profile *profile, const struct nml_excerpt *machine,
                             size_t number);

/* Renames hosts from different places that got the same name, so that none is a duplicate. */
int nml_profiles_name_apart(struct nml_profiles *profiles);
