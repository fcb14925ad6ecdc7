#pragma once

#include "cli/cli.h"
#include "view/view.h"

void write_help(const struct nml_page *page, const struct invocation *invocation);

/* Its parts, which the manual shares. */

/* What follows the command's name. */
struct nml_phrase usage_phrase(const struct command *command);

/* "-o, --output FILE" */
struct nml_phrase option_label(enum option_id id);

struct nml_phrase option_meaning(const struct command *command, enum option_id id);

const char *exit_statuses_of(const struct command *command);
