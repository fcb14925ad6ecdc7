/* The processes that a command is about to move. */
#pragma once

#include "place/moves.h"

/* As nml_find_service, but an id alone may be our own, or a thread's, and needs no census. */
int nml_find_members(const struct nml_root *root, const struct nml_selector *target,
                     struct nml_service *service, struct nml_error *error);

/* Looks for the members again. -ESRCH if none is left, or the process that the target names. */
int nml_refresh_service(const struct nml_root *root, struct nml_service *service,
                        struct nml_error *error);
