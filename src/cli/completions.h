/* The commands and their options, for the shells. */
#pragma once

#include "base/text.h"

void write_bash_completion(struct nml_text *out);
void write_zsh_completion(struct nml_text *out);
void write_fish_completion(struct nml_text *out);
