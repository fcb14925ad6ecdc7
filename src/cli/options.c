#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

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
    return NML_FAIL(error, -EINVAL, "there is no command '%s'", word);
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
    return NML_FAIL(error, -EINVAL, "there is no option '%s'", word);
}

static const char *first_name(option_set options)
{
    return option_specs[__builtin_ctzll(options)].name;
}

static int check_combination(const struct invocation *invocation, struct nml_error *error)
{
    static const struct {
        option_set some;
        option_set others;
        const char *why;
    } conflicts[] = {
        {OPTION(FROM), OPTION(SAMPLE_LOAD) | OPTION(MEASUREMENTS), "it is about this host"},
        {OPTION(INSTANCE), OPTION(SAMPLE_LOAD), "every launch must come to the same plan"},
        {OPTION(EACH), OPTION(THREADS), "the number of threads decides"},
        {OPTION(NODES), OPTION(CPU_NODES) | OPTION(MEMORY_NODES), "--nodes sets both lists"},
        {OPTION(NO_MEASURE), OPTION(FULL), "nothing is measured"},
        {OPTION(AS), OPTION(JSON) | OPTION(FORMAT), "each chooses the form of the output"},
        {OPTION(MIX), OPTION(TRAFFIC), "it runs each traffic in turn"},
        {OPTION(BY_CPU) | OPTION(DISTRIBUTION), OPTION(PATTERN), "it has its own order of loads"},
        {OPTION(CHAIN), OPTION(MODEL) | OPTION(STAGES) | OPTION(CPUS) | OPTION(NODES),
         "the chain names the CPU of each stage"},
        {OPTION(PID), PLACING_OPTIONS | OPTION(MEMORY), "to move a running process, use pin"},
        {OPTION(SERVE),
         OPTION(PEER) | OPTION(NODES) | OPTION(OUTPUT) | OPTION(JSON) | OPTION(FORMAT),
         "the other end measures"},
        {OPTION(BY_CPU), OPTION(SIZE), "it has its own buffer"},
    };
    const option_set given = invocation->given;
    const option_set foreign = given & ~invocation->command->options;
    const option_set modes = given & MODE_OPTIONS;
    const option_set unmeasured = given & (OPTION(FROM) | OPTION(NO_MEASURE));
    const option_set measuring =
        given & (MEASURING_OPTIONS | QUEUE_OPTIONS | RDMA_OPTIONS | OPTION(THREADS) | OPTION(ALL));

    if (modes & (modes - 1)) {
        return NML_FAIL(error, -EINVAL, "--%s cannot go with --%s: choose one", first_name(modes),
                        first_name(modes & (modes - 1)));
    }
    if (foreign) {
        return NML_FAIL(error, -EINVAL, "--%s is not an option of %s", first_name(foreign),
                        invocation->command->name);
    }
    if (unmeasured && measuring && !command_places(invocation->command)) {
        return NML_FAIL(error, -EINVAL, "--%s cannot go with --%s: nothing is measured",
                        first_name(measuring), first_name(unmeasured));
    }
    for (size_t i = 0; i < NML_COUNT(conflicts); i++) {
        if ((given & conflicts[i].some) && (given & conflicts[i].others)) {
            return NML_FAIL(error, -EINVAL, "--%s cannot go with --%s: %s",
                            first_name(given & conflicts[i].others),
                            first_name(given & conflicts[i].some), conflicts[i].why);
        }
    }
    return 0;
}

struct nml_phrase formats_phrase(const struct command *command)
{
    const char *items[FORMAT_HTML + 1] = {NULL};
    struct nml_names names = {items, 1};

    for (unsigned format = FORMAT_TEXT; format <= FORMAT_HTML; format++) {
        if (formats_of(command) >> format & 1) {
            items[names.count++] = nml_names_get(&format_names, format);
        }
    }
    return nml_names_phrase(&names);
}

static int choose_format(struct invocation *invocation, struct nml_error *error)
{
    const struct command *command = invocation->command;
    const unsigned formats = formats_of(command);
    const char *suffix = invocation->output_path ? strrchr(invocation->output_path, '.') : NULL;

    if (!(invocation->given & OPTION(FORMAT))) {
        const bool page = !(formats & FORMAT(TEXT)) ||
                          (formats & FORMAT(HTML) && suffix && strcmp(suffix, ".html") == 0);

        invocation->format = page ? FORMAT_HTML : FORMAT_TEXT;
        invocation->format = invocation->given & OPTION(JSON) ? FORMAT_JSON : invocation->format;
    }
    if (invocation->given & OPTION(JSON) && invocation->format != FORMAT_JSON) {
        return NML_FAIL(error, -EINVAL, "--json cannot go with --format %s",
                        nml_names_get(&format_names, invocation->format));
    }
    if (formats >> invocation->format & 1) {
        return 0;
    }
    if (invocation->format == FORMAT_CSV) {
        return NML_FAIL(error, -EINVAL, "CSV is for measurements, and %s makes none; use --json",
                        command->name);
    }
    return NML_FAIL(error, -EINVAL, "%s writes only %s%s", command->name,
                    formats_phrase(command).text,
                    invocation->format == FORMAT_HTML ? "; numalens report makes a page" : "");
}

static int check_inputs(const struct invocation *invocation, struct nml_error *error)
{
    const option_set collecting =
        invocation->given & (OPTION(SAVE) | OPTION(MEASURE) | OPTION(COPY) | OPTION(TIMEOUT));

    if (invocation->command->operand == TWO_INPUTS) {
        return invocation->inputs.count == 2
                   ? 0
                   : NML_FAIL(error, -EINVAL, "%s needs two inputs: before and after",
                              invocation->command->name);
    }
    if (collecting && !invocation->hosts) {
        return NML_FAIL(error, -EINVAL, "--%s needs --hosts", first_name(collecting));
    }
    return !invocation->hosts == !invocation->inputs.count
               ? NML_FAIL(error, -EINVAL, "%s needs either files and directories, or --hosts",
                          invocation->command->name)
               : 0;
}

static int check_operands(const struct invocation *invocation, struct nml_error *error)
{
    const enum operand operand = invocation->command->operand;
    const int instances = invocation->placement.instances;

    if (reads_own_inputs(invocation->command)) {
        return check_inputs(invocation, error);
    }
    if (operand == DEVICE && !invocation->rdma.device == !invocation->inputs.count) {
        return NML_FAIL(error, -EINVAL, "%s needs either a device, such as mlx5_0, or --from",
                        invocation->command->name);
    }
    if (invocation->program && invocation->pid) {
        return NML_FAIL(error, -EINVAL, "--pid cannot go with a program: choose one");
    }
    if ((operand == REQUIRED_PID || operand == PROGRAM) && !invocation->pid &&
        !invocation->program) {
        return NML_FAIL(error, -EINVAL, "%s needs %s", invocation->command->name,
                        operand == PROGRAM ? "a program, after --" : "a process id");
    }
    if (invocation->instance >= instances) {
        return NML_FAIL(error, -EINVAL, "--instance counts from 0, and must be below --instances");
    }
    if (operand != NO_OPERAND && instances > 1 && !(invocation->given & OPTION(INSTANCE))) {
        return NML_FAIL(error, -EINVAL,
                        "%s places one program; say which of the instances with --instance",
                        invocation->command->name);
    }
    return 0;
}

static int choose_syntax(struct invocation *invocation, struct nml_error *error)
{
    const struct nml_names *syntaxes = invocation->command->syntaxes;

    invocation->syntax = nml_names_find(syntaxes, invocation->syntax_name);
    return invocation->syntax ? 0
                              : NML_FAIL(error, -EINVAL, "--as takes %s, not '%s'",
                                         nml_names_phrase(syntaxes).text, invocation->syntax_name);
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
    if (rc < 0 || invocation->given & (OPTION(HELP) | OPTION(VERSION))) {
        return rc;
    }
    rc = check_combination(invocation, error);
    rc = rc < 0 ? rc : check_operands(invocation, error);
    if (rc == 0 && invocation->syntax_name) {
        rc = choose_syntax(invocation, error);
    }
    return rc < 0 ? rc : choose_format(invocation, error);
}

void release_invocation(struct invocation *invocation)
{
    free(invocation->inputs.items);
    free(invocation->ignored.items);
}
