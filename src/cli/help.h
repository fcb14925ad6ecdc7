#pragma once

#include "cli/command.h"
#include "view/view.h"

/* Unless the command was named, the help lists all commands first. */
void write_help(const struct nml_page *page, const struct command *command, bool is_named);

/* Its parts, which the manual shares. */

/* What follows the command's name. */
struct nml_phrase usage_phrase(const struct command *command);

/* "-o, --output FILE" */
struct nml_phrase option_label(const struct option_spec *spec);

void write_option_meaning(const struct command *command, const struct option_spec *spec,
                          struct nml_text *out);

const char *exit_statuses_of(const struct command *command);
