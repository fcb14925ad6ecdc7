#pragma once

#include "cli/cli.h"
#include "view/view.h"

/* The named command's help or, with none named, the program's. */
void write_help(const struct nml_page *page, const struct invocation *invocation);
