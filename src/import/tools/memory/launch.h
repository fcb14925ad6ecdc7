/* The command that started a process, where a paste shows it before the process's memory. */
#pragma once

#include "import/paste.h"

/* Sets the process's CPUs, nodes and policy from the command before this line that ran it. */
int nml_find_launch(const struct nml_paste *paste, struct nml_process *process);
