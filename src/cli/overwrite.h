/* Keeps -o from destroying what the command reads. */
#pragma once

#include "cli/options/parser.h"

/* -EINVAL if it would. A snapshot may be rewritten as a snapshot, and fleet's result as another. */
int refuse_overwriting_input(const struct invocation *invocation, struct nml_error *error);
