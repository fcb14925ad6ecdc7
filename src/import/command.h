/* The commands that a paste shows between its outputs. */
#pragma once

#include "base/string.h"

/* How many of the first characters could be a host's name. Much quicker than strspn. */
size_t nml_host_name_length(const char *text);

/* "op@db07:~$ lscpu", "[root@db07 ~]# lscpu", "$ lscpu", "+ lscpu" and their like. */
struct nml_prompt {
    /* What was typed, or NULL if the line has no prompt. A Markdown heading looks like root's. */
    const char *command;
    /* Not terminated; NULL if the prompt names none. */
    const char *host;
    size_t host_length;
};

struct nml_prompt nml_prompt_of(const char *line);
