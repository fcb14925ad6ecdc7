#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/suggest.h"

/* What getopt returns for a long option: its id, above every letter. */
#define LONG_OPTION_BASE 256
#define WORD_THAT_IS_NO_OPTION 1

static int apply_option(struct invocation *invocation, enum option_id id, const char *value,
                        struct nml_error *error)
{
    struct nml_phrase scratch;
    const char *expected = value ? read_option_value(invocation, id, value, &scratch) : NULL;
    const char **texts[OPTION_COUNT] = {
        [OPTION_OUTPUT] = &invocation->output_path,
        [OPTION_AS] = &invocation->syntax_name,
        [OPTION_NEAR] = &invocation->placement.near,
        [OPTION_METRIC] = &invocation->trial.metric,
        [OPTION_PEER] = &invocation->rdma.peer,
        [OPTION_HOSTS] = &invocation->hosts,
        [OPTION_SAVE] = &invocation->save_path,
        [OPTION_MATCH] = &invocation->match,
        [OPTION_MEASUREMENTS] = &invocation->measurements_path,
    };
    const char **slot = texts[id];

    if (expected) {
        return NML_FAIL(error, -EINVAL, "--%s takes %s, not '%s'", option_specs[id].name, expected,
                        value);
    }
    invocation->given |= (option_set)1 << id;
    invocation->request.force |= id == OPTION_FORCE;
    invocation->request.all_pairs |= id == OPTION_ALL;
    if (id == OPTION_FROM || id == OPTION_IGNORE) {
        slot = id == OPTION_FROM ? NML_LIST_ADD(&invocation->inputs)
                                 : NML_LIST_ADD(&invocation->ignored);
        if (!slot) {
            return -ENOMEM;
        }
    }
    if (slot) {
        *slot = value;
    }
    return 0;
}

static int apply_operand(struct invocation *invocation, const char *word, struct nml_error *error)
{
    const enum operand operand = invocation->command->operand;
    const char *digits = word;
    int64_t pid;

    if (reads_own_inputs(invocation->command)) {
        const char **slot = NML_LIST_ADD(&invocation->inputs);

        return slot ? (*slot = word, 0) : -ENOMEM;
    }
    if (operand == DEVICE && !invocation->rdma.device) {
        invocation->rdma.device = word;
        return 0;
    }
    if (operand == NO_OPERAND || operand == DEVICE || invocation->pid) {
        return NML_FAIL(error, -EINVAL, "unexpected '%s'%s%s", word,
                        operand ? "" : "; to read a file, give --from ",
                        operand ? "" : nml_string_shell_word(word).text);
    }
    if (nml_string_take_number(&digits, &pid) < 0 || *digits || pid < 1 || pid > INT_MAX) {
        return NML_FAIL(error, -EINVAL, "'%s' is no process id", word);
    }
    invocation->pid = (int)pid;
    return 0;
}

static int apply_word(struct invocation *invocation, const char *word, struct nml_error *error)
{
    if (invocation->command_named) {
        return apply_operand(invocation, word, error);
    }
    if (strcmp(word, "help") == 0) {
        invocation->given |= OPTION(HELP);
        return 0;
    }
    if (command_named(word)) {
        invocation->command = command_named(word);
        invocation->command_named = true;
        return invocation->command->stand_in && !(invocation->given & OPTION(HELP))
                   ? NML_FAIL(error, -EINVAL, "%s has options of its own, and must come first",
                              word)
                   : 0;
    }
    return NML_FAIL(error, -EINVAL, "there is no command '%s'%s", word, suggest_command(word).text);
}

/* getopt takes any unambiguous prefix, which a later release's options could make ambiguous. */
static bool is_spelled_out(const char *word, enum option_id id)
{
    return strcspn(word + 2, "=") == strlen(option_specs[id].name);
}

static int apply_code(struct invocation *invocation, int code, const char *word,
                      struct nml_error *error)
{
    if (code == WORD_THAT_IS_NO_OPTION) {
        return apply_word(invocation, optarg, error);
    }
    if (code == ':') {
        return NML_FAIL(error, -EINVAL, "%s needs a value", word);
    }
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (code == option_specs[id].letter ||
            (code == LONG_OPTION_BASE + (int)id && is_spelled_out(word, id))) {
            return apply_option(invocation, id, option_specs[id].value_name ? optarg : NULL, error);
        }
    }
    return NML_FAIL(
        error, -EINVAL, "there is no option '%s'%s", word,
        suggest_option(invocation->command_named ? invocation->command : NULL, word).text);
}

int parse_arguments(int argc, char **argv, struct invocation *invocation, struct nml_error *error)
{
    struct option long_options[OPTION_COUNT + 1] = {{0}};
    /* "-": words come in their order, whatever POSIXLY_CORRECT says. ":": we do the complaining. */
    struct nml_phrase letters = {"-:"};
    int rc = 0;

    *invocation = (struct invocation){.command = command_at(0),
                                      .request = nml_request_default(),
                                      .placement = nml_plan_request_default(),
                                      .timeout_ns = NML_UNKNOWN,
                                      .trial.rounds = NML_UNKNOWN,
                                      .rdma = {.test = NML_RDMA_WRITE, .port = NML_PERFTEST_PORT},
                                      .format = FORMAT_TEXT};
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_specs[id];

        long_options[id] =
            (struct option){spec->name, spec->value_name ? required_argument : no_argument, NULL,
                            LONG_OPTION_BASE + id};
        if (spec->letter) {
            letters =
                nml_phrase_of("%s%c%s", letters.text, spec->letter, spec->value_name ? ":" : "");
        }
    }
    while (rc == 0 && optind < argc) {
        const char *word = argv[optind];
        const int code = getopt_long(argc, argv, letters.text, long_options, NULL);

        /* As with env, the first word that is no option begins the program. */
        if (code == WORD_THAT_IS_NO_OPTION && invocation->command->operand == PROGRAM) {
            optind--;
            break;
        }
        if (code < 0) {
            break;
        }
        rc = apply_code(invocation, code, word, error);
    }
    for (; rc == 0 && optind < argc; optind++) {
        if (invocation->command->operand == PROGRAM) {
            invocation->program = argv + optind;
            break;
        }
        rc = apply_word(invocation, argv[optind], error);
    }
    return rc < 0 || invocation->given & (OPTION(HELP) | OPTION(VERSION))
               ? rc
               : check_invocation(invocation, error);
}

void release_invocation(struct invocation *invocation)
{
    free(invocation->inputs.items);
    free(invocation->ignored.items);
}
