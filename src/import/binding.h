/* Where a pasted command puts its program: by numactl, taskset, `numalens run` or OpenMP. */
#pragma once

#include "import/shell.h"

/* What comes before a program in its command, as it was typed. */
struct nml_typed_binding {
    /* Unknown if the line is prose, or starts the program in a way that is not known here. */
    enum nml_tristate bound;
    /* Its file name. */
    struct nml_word program;
    struct nml_word cpu_nodes;
    struct nml_word cpus;
    struct nml_word cpu_mask;
    struct nml_word near;
    enum nml_policy memory_policy;
    struct nml_word memory_nodes;
    /* OMP_NUM_THREADS, OMP_PLACES and GOMP_CPU_AFFINITY. */
    struct nml_word threads;
    struct nml_word places;
    struct nml_word affinity;
};

/*
 * Finds the next word whose file name is_program accepts, and leaves `shell` at its arguments.
 * False if there is none. Given NULL, it takes whatever is not a wrapper such as numactl or sudo.
 */
bool nml_next_program(struct nml_shell *shell, bool (*is_program)(struct nml_word name),
                      struct nml_typed_binding *typed);

/* Adds the OpenMP variables that the lines before this one export, unless the command sets them. */
void nml_add_exports(struct nml_typed_binding *typed, const struct nml_paste *paste, int offset);

/* binding must be unknown. A list that the shell or the host would have to resolve is left out. */
int nml_binding_set(struct nml_binding *binding, const struct nml_typed_binding *typed);
