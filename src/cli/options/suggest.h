/* What a mistyped word was meant to be: " (did you mean topo?)", or nothing. */
#pragma once

#include "cli/command.h"

struct nml_phrase suggest_command(const char *word);

/* Among the command's options or, given NULL, among all. */
struct nml_phrase suggest_option(const struct command *command, const char *word);
