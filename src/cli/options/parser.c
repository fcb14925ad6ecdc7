#include "cli/options/parser.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/options/suggest.h"

/* What getopt returns for a long option: its index, above every letter. */
#define LONG_OPTION_BASE 256

/* For getopt: the options of every command, since they may come before its name. */
struct known_options {
    NML_LIST(struct option) rows;
    NML_LIST(const struct option_spec *) specs;
    struct nml_text letters;
};

static int add_known(struct known_options *known, const struct command *command)
{
    for (struct option_cursor at = {0}; next_option(command, &at);) {
        struct option *row = NML_LIST_ADD(&known->rows);
        const struct option_spec **spec = NML_LIST_ADD(&known->specs);

        if (!row || !spec) {
            return -ENOMEM;
        }
        *spec = at.spec;
        *row = (struct option){at.spec->name, at.spec->value_name ? required_argument : no_argument,
                               NULL, LONG_OPTION_BASE + (int)known->specs.count - 1};
        if (at.spec->letter) {
            nml_text_printf(&known->letters, "%c%s", at.spec->letter,
                            at.spec->value_name ? ":" : "");
        }
    }
    return 0;
}

static void release_known(struct known_options *known)
{
    free(known->rows.items);
    free(known->specs.items);
    nml_text_release(&known->letters);
    *known = (struct known_options){0};
}

/* The command's own come first, and so win where two commands use one name. */
static int list_known(struct known_options *known, const struct command *command)
{
    int rc;

    release_known(known);
    /* "+": getopt does not reorder the words. ":": it prints nothing. */
    nml_text_puts(&known->letters, "+:");
    rc = add_known(known, command);
    for (size_t i = 0; rc == 0 && command_at(i); i++) {
        rc = command_at(i) == command ? 0 : add_known(known, command_at(i));
    }
    return rc < 0 || !NML_LIST_ADD(&known->rows) || known->letters.failed ? -ENOMEM : 0;
}

static int add_option(struct invocation *invocation, const struct known_options *known, int code,
                      const char *word, struct nml_error *error)
{
    if (code == ':') {
        return NML_FAIL(error, -EINVAL, "%s needs a value", word);
    }
    for (size_t i = 0; i < known->specs.count; i++) {
        const struct option_spec *spec = known->specs.items[i];

        /* getopt takes any unambiguous prefix, which a later release could make ambiguous. */
        if (code == spec->letter ||
            (code == LONG_OPTION_BASE + (int)i && strcspn(word + 2, "=") == strlen(spec->name))) {
            struct given_option *given = NML_LIST_ADD(&invocation->given);

            if (!given) {
                return -ENOMEM;
            }
            *given = (struct given_option){spec, NULL, spec->value_name ? optarg : NULL};
            invocation->common.help |= spec->letter == 'h';
            return 0;
        }
    }
    return NML_FAIL(
        error, -EINVAL, "there is no option '%s'%s", word,
        suggest_option(invocation->command_named ? invocation->command : NULL, word).text);
}

static int add_operand(struct invocation *invocation, const char *word, struct nml_error *error)
{
    const enum operand_kind kind = invocation->command->operands.kind;
    const char *digits = word;
    int64_t pid;

    if (kind == OPERAND_NONE) {
        return NML_FAIL(error, -EINVAL, "unexpected argument '%s'; to read a file, give --from %s",
                        word, nml_string_shell_word(word).text);
    }
    if (kind != OPERAND_PATHS && invocation->operands.count > 0) {
        return NML_FAIL(error, -EINVAL, "unexpected argument '%s'", word);
    }
    if (kind == OPERAND_PID) {
        if (nml_string_take_number(&digits, &pid) < 0 || *digits || pid < 1 || pid > INT_MAX) {
            return NML_FAIL(error, -EINVAL, "'%s' is not a process id", word);
        }
        invocation->pid = (int)pid;
    }
    return words_add(&invocation->operands, word);
}

static int add_word(struct invocation *invocation, const char *word, struct nml_error *error)
{
    if (invocation->command_named) {
        return add_operand(invocation, word, error);
    }
    if (strcmp(word, "help") == 0) {
        invocation->common.help = true;
        return 0;
    }
    if (!command_named(word) && access(word, F_OK) == 0) {
        return NML_FAIL(error, -EINVAL,
                        "there is no command '%s'; to read that file, give --from %s", word,
                        nml_string_shell_word(word).text);
    }
    if (!command_named(word)) {
        return NML_FAIL(error, -EINVAL, "there is no command '%s'%s", word,
                        suggest_command(word).text);
    }
    invocation->command = command_named(word);
    invocation->command_named = true;
    return invocation->command->stand_in && !invocation->common.help
               ? NML_FAIL(error, -EINVAL, "%s has options of its own, and must come first", word)
               : 0;
}

/* Sorts the words into the command's name, options and operands. */
static int split_words(int argc, char **argv, struct invocation *invocation,
                       struct nml_error *error)
{
    struct known_options known = {0};
    const struct command *listed = NULL;
    bool options_ended = false;
    int rc = 0;

    while (rc == 0 && optind < argc && !invocation->program) {
        const char *word = argv[optind];
        const bool is_option = !options_ended && word[0] == '-' && word[1];

        if ((!is_option && invocation->command->operands.kind == OPERAND_PROGRAM) ||
            (options_ended && invocation->command->operands.then_program)) {
            invocation->program = argv + optind;
        } else if (!is_option) {
            rc = add_word(invocation, argv[optind++], error);
        } else if (!known.letters.data || listed != invocation->command) {
            listed = invocation->command;
            rc = list_known(&known, listed);
        } else {
            const int code = getopt_long(argc, argv, known.letters.data, known.rows.items, NULL);

            /* It has stepped over "--". */
            options_ended = code < 0;
            rc = options_ended ? 0 : add_option(invocation, &known, code, word, error);
        }
    }
    release_known(&known);
    return rc;
}

static void *values_of(struct invocation *invocation, const struct option_use *use)
{
    return use->group->common ? (void *)&invocation->common
                              : (char *)invocation->options + use->offset;
}

static int set_defaults(struct invocation *invocation)
{
    const struct command *command = invocation->command;

    invocation->options = calloc(1, NML_MAX(command->options_bytes, 1));
    if (!invocation->options) {
        return -ENOMEM;
    }
    if (command->defaults) {
        memcpy(invocation->options, command->defaults, command->options_bytes);
    }
    for (size_t i = 0; i < MOST_GROUPS && command->groups[i].group; i++) {
        if (command->groups[i].group->init) {
            command->groups[i].group->init(values_of(invocation, &command->groups[i]));
        }
    }
    return 0;
}

/* An option of another command is left without a group. */
static int read_value(struct invocation *invocation, struct given_option *given,
                      struct nml_error *error)
{
    for (struct option_cursor at = {0}; next_option(invocation->command, &at);) {
        if (strcmp(at.spec->name, given->spec->name) == 0 &&
            !at.spec->value_name == !given->value) {
            *given = (struct given_option){at.spec, at.use->group, given->value};
            invocation->format_replaced |= at.spec->replaces_format;
            return at.spec->read(at.spec, given->value,
                                 (char *)values_of(invocation, at.use) + at.spec->offset, error);
        }
    }
    return 0;
}

int parse_arguments(int argc, char **argv, struct invocation *invocation, struct nml_error *error)
{
    int rc;

    *invocation = (struct invocation){.command = command_at(0)};
    rc = split_words(argc, argv, invocation, error);
    rc = rc < 0 ? rc : set_defaults(invocation);
    NML_FOR_EACH (given, invocation->given) {
        rc = rc < 0 ? rc : read_value(invocation, given, error);
    }
    return rc < 0 || invocation->common.help || invocation->common.version
               ? rc
               : check_invocation(invocation, error);
}

void release_invocation(struct invocation *invocation)
{
    for (size_t i = 0; invocation->options && i < MOST_GROUPS; i++) {
        const struct option_use *use = &invocation->command->groups[i];

        if (use->group && use->group->release) {
            use->group->release(values_of(invocation, use));
        }
    }
    free(invocation->options);
    free(invocation->given.items);
    free(invocation->operands.items);
}
