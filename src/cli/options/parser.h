/* The command line, read by the tables of the command that it names. */
#pragma once

#include "cli/options/common.h"

struct given_option {
    const struct option_spec *spec;
    const struct option_group *group;
    const char *value;
};

struct invocation {
    const struct command *command;
    /* False when the command is only the default. */
    bool command_named;
    struct common_options common;
    /* The command's private struct. */
    void *options;
    NML_LIST(struct given_option) given;
    /* The operands, by their kind. */
    struct words operands;
    int pid;
    char **program;
    /* The PID or the target options, settled. Its kind is 0 if there is no target. */
    struct nml_selector target;
    /* An option such as --as has chosen the form of the output. */
    bool format_replaced;
};

/* Whether it succeeds or not, the invocation must be released. */
int parse_arguments(int argc, char **argv, struct invocation *invocation, struct nml_error *error);

/* Its last step: checks what may go together, and settles the format. */
int check_invocation(struct invocation *invocation, struct nml_error *error);

void release_invocation(struct invocation *invocation);

/* The first option given that has one of these names, which spaces separate; or NULL. */
const char *first_given(const struct invocation *invocation, const char *names);

/* The same among the options of a group. */
const char *first_given_of(const struct invocation *invocation, const struct option_group *group);
