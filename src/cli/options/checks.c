/* What may go with what, once the whole command line has been read. */
#include "cli/options/parser.h"

const char *first_given(const struct invocation *invocation, const char *names)
{
    NML_FOR_EACH (given, invocation->given) {
        if (nml_string_has_word(names, " ", given->spec->name)) {
            return given->spec->name;
        }
    }
    return NULL;
}

const char *first_given_of(const struct invocation *invocation, const struct option_group *group)
{
    NML_FOR_EACH (given, invocation->given) {
        if (given->group == group) {
            return given->spec->name;
        }
    }
    return NULL;
}

/* Why the second cannot go with the first, or NULL. */
static const char *conflict_of(const struct given_option *first, const struct given_option *second)
{
    const struct option_conflict *conflict = first->group->conflicts;

    if (first->spec->skips_measuring && second->spec->measures) {
        return "nothing is measured";
    }
    if (first->spec->replaces_format &&
        nml_string_has_word("json format", " ", second->spec->name)) {
        return "each of them chooses the form of the output";
    }
    for (; first->spec != second->spec && conflict && conflict->some; conflict++) {
        if (nml_string_has_word(conflict->some, " ", first->spec->name) &&
            nml_string_has_word(conflict->others, " ", second->spec->name)) {
            return conflict->reason;
        }
    }
    return NULL;
}

static int check_options(const struct invocation *invocation, struct nml_error *error)
{
    NML_FOR_EACH (given, invocation->given) {
        if (!given->group) {
            return NML_FAIL(error, -EINVAL, "--%s is not an option of %s", given->spec->name,
                            invocation->command->name);
        }
    }
    NML_FOR_EACH (first, invocation->given) {
        NML_FOR_EACH (second, invocation->given) {
            const char *reason = conflict_of(first, second);

            if (reason) {
                return NML_FAIL(error, -EINVAL, "--%s cannot be used with --%s: %s",
                                second->spec->name, first->spec->name, reason);
            }
        }
    }
    return 0;
}

int check_invocation(struct invocation *invocation, struct nml_error *error)
{
    const struct command *command = invocation->command;
    int rc = check_options(invocation, error);

    rc = rc < 0 ? rc : settle_target(invocation, error);
    if (rc == 0 && command->operands.required && !invocation->program &&
        invocation->operands.count == 0 &&
        !(command->operands.kind == OPERAND_PID && invocation->target.kind)) {
        return NML_FAIL(error, -EINVAL, "%s needs %s", command->name, command->operands.required);
    }
    if (rc == 0 && invocation->common.machine && invocation->common.from.count == 0) {
        return NML_FAIL(error, -EINVAL, "--machine needs --from");
    }
    rc = rc < 0 || !command->check ? rc : command->check(invocation, error);
    return rc < 0 ? rc
                  : choose_format(command, invocation->format_replaced, &invocation->common, error);
}
