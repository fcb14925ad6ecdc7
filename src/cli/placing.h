/* The options and steps that the placing commands share. */
#pragma once

#include "cli/session.h"
#include "place/place.h"

/* Its struct is an nml_place_request. */
extern const struct option_group placing_options;

/* clang-format off */
#define PLACING_OPTIONS(record, member, names) \
    {&placing_options, TYPED_OFFSET(record, member, struct nml_place_request), (names)}
/* clang-format on */

/* Checks --instance against --instances. A command with an operand places only one program. */
int placing_check(const struct invocation *invocation, const struct nml_place_request *request,
                  struct nml_error *error);

/* Prints the warnings of a placement, and frees them. */
void placing_say_warnings(struct nml_strings *warnings);

/* Binds this process, and so the program that it starts next. */
int placing_bind_self(struct session *session, const struct nml_place_request *asked);

/* Says why exec failed with this errno, and returns the exit status for that. */
int placing_exec_failed(struct session *session, int code);
