/* The two ways to come by a fleet's hosts. Each notes in the session's fleet what it leaves out. */
#pragma once

#include "cli/session.h"
#include "fleet/profile.h"

struct profiles {
    struct nml_profile *items;
    size_t count;
};

int fleet_read_files(struct session *session, struct profiles *profiles);
int fleet_collect(struct session *session, struct profiles *profiles);
