/* What may go with what, once the whole command line has been read. */
#include "cli/options.h"

#include <string.h>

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
                    option_choices(command, OPTION_FORMAT, ", ").text,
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

int check_invocation(struct invocation *invocation, struct nml_error *error)
{
    int rc = check_combination(invocation, error);

    rc = rc < 0 ? rc : check_operands(invocation, error);
    rc = rc < 0 || !invocation->syntax_name ? rc : choose_syntax(invocation, error);
    return rc < 0 ? rc : choose_format(invocation, error);
}
