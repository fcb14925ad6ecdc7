/* A target: the way in which a user names one process, or all those of a service. */
#pragma once

#include "base/string.h"

enum nml_selector_kind {
    NML_SELECT_NOTHING,
    NML_SELECT_PID,
    /* The others are named as their options are. */
    NML_SELECT_TREE,
    NML_SELECT_NAME,
    NML_SELECT_UNIT,
    NML_SELECT_CGROUP,
    NML_SELECT_CONTAINER,
};

struct nml_selector {
    enum nml_selector_kind kind;
    /* The first two kinds have a pid, and the others a name, which is not copied. */
    int pid;
    const char *name;
};

extern const struct nml_names nml_selector_kind_names;

/* Appends "42 --tree" or "--unit redis", quoted for a shell. stat and trial need "--pid 42". */
void nml_selector_write(const struct nml_selector *selector, bool pid_is_option,
                        struct nml_text *command);
