#pragma once

#include "cli/cli.h"

struct option_spec {
    const char *name;
    char letter;
    /* NULL if it takes no value. */
    const char *value_name;
    const char *help;
    /* Where it means something else in a request for a placement. */
    const char *placing_help;
};

extern const struct option_spec option_specs[OPTION_COUNT];

extern const struct nml_names format_names;

/* The values that the option takes; empty unless they are names. */
struct nml_phrase option_choices(const struct command *command, enum option_id id,
                                 const char *separator);

/* Returns NULL, or what the value should have been, which may be in scratch. */
const char *read_option_value(struct invocation *invocation, enum option_id id, const char *value,
                              struct nml_phrase *scratch);

/* Whether it succeeds or not, the invocation must be released. */
int parse_arguments(int argc, char **argv, struct invocation *invocation, struct nml_error *error);

/* Its last step, which also settles the format and the syntax. */
int check_invocation(struct invocation *invocation, struct nml_error *error);

void release_invocation(struct invocation *invocation);
