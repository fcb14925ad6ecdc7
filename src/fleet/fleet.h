/* Compares many hosts: their groups, their outliers and their findings. */
#pragma once

#include "fleet/profile.h"

/* A profile without a name is skipped. Of several profiles of one host, the newest is used. */
int nml_fleet_compare(const struct nml_profile *profiles, size_t count, struct nml_fleet *fleet);
