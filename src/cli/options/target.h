/* The options that name a service. Once they are parsed, invocation->target has the result. */
#pragma once

#include "cli/command.h"
#include "model/programs/selector.h"

struct target_options {
    int pid;
    bool tree;
    const char *name;
    const char *unit;
    const char *cgroup;
    const char *container;
};

extern const struct option_group target_options;

/* clang-format off */
/* For a command whose operand is the PID; and for one that takes it as --pid. */
#define TARGET_OPTIONS {.group = &target_options, .only = "tree name unit cgroup container"}
#define TARGET_OPTIONS_WITH_PID {.group = &target_options}
/* clang-format on */

int settle_target(struct invocation *invocation, struct nml_error *error);
