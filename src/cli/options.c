#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "diagnose/diagnose.h"

/* What getopt returns for a long option: its id, above every letter. */
#define LONG_OPTION_BASE 256
#define WORD_THAT_IS_NO_OPTION 1

const struct option_spec option_specs[OPTION_COUNT] = {
    [OPTION_SWEEP] = {"sweep", 0, NULL, "against the working set, from L1 to memory"},
    [OPTION_BY_CPU] =
        {"by-cpu", 0, NULL,
         "to one piece of memory, from each L3 group or each of --cpus; shows hidden nodes"},
    [OPTION_DISTRIBUTION] = {"distribution", 0, NULL, "line by line; shows interleaved memory"},
    [OPTION_LOADED] = {"loaded", 0, NULL,
                       "while the other cores load the memory, up to saturation"},
    [OPTION_MIX] = {"mix", 0, NULL, "of the whole machine, at each ratio of reads to writes"},
    [OPTION_SCALING] = {"scaling", 0, NULL, "from one thread to all, in an L3 group and in a node"},
    [OPTION_ALL] = {"all", 0, NULL, "every pair of CPUs, in place of a sample"},
    [OPTION_FULL] = {"full", 0, NULL, "run every experiment"},
    [OPTION_PATTERN] = {"pattern", 0, "NAME",
                        "order of the loads: windowed (default; few TLB misses), random (with "
                        "them) or sequential (times the prefetcher)"},
    [OPTION_TRAFFIC] =
        {"traffic", 0, "NAME",
         "read (default), write, copy, triad, or reads to writes as 3:1, 2:1 or 1:1"},
    [OPTION_THREADS] = {"threads", 0, "N",
                        "threads on each node (default: one on every core; in a sweep, one)"},
    [OPTION_NO_MEASURE] = {"no-measure", 0, NULL, "judge from the map alone"},
    [OPTION_FAIL_ON] = {"fail-on", 0, "SEVERITY",
                        "exit with 3 on a finding this bad or worse: problem, advice or note"},
    [OPTION_IGNORE] = {"ignore", 0, "ID[:SUBJECT]", "leave out a finding; repeatable"},
    [OPTION_AS] = {"as", 0, "SYNTAX", "print it for another tool"},
    [OPTION_CPUS] = {"cpus", 0, "LIST", "measure only from these CPUs, as in 0-3,8"},
    [OPTION_NODES] = {"nodes", 0, "LIST", "use only the CPUs and memory of these nodes"},
    [OPTION_CPU_NODES] = {"cpu-nodes", 0, "LIST", "use only the CPUs of these nodes"},
    [OPTION_MEMORY_NODES] = {"memory-nodes", 0, "LIST", "use only the memory of these nodes"},
    [OPTION_SIZE] = {"size", 0, "SIZE", "buffer, as in 512M or 2G (default: 8 times the caches)"},
    [OPTION_PAGES] = {"pages", 0, "KIND", "huge (default, where the kernel gives them) or small"},
    [OPTION_BUDGET] = {"budget", 0, "TIME", "finish within this time, as in 500ms, 10s or 2m"},
    [OPTION_FORCE] = {"force", 0, NULL, "saturate memory even while other work is running"},
    [OPTION_FROM] = {"from", 0, "PATH",
                     "read pasted output of lscpu, numactl, MLC, dmidecode and others, a snapshot, "
                     "hwloc XML, a sosreport or a copy of sys/ and proc/, and measure nothing; "
                     "repeatable; - is standard input"},
    [OPTION_FORMAT] = {"format", 0, "NAME", "text (default), json, or csv for measurements"},
    [OPTION_JSON] = {"json", 0, NULL, "the same as --format json: a snapshot that --from reads"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "write the result to FILE, atomically"},
    [OPTION_VERBOSE] = {"verbose", 'v', NULL, "show every core, device, point and check"},
    [OPTION_HELP] = {"help", 'h', NULL, "show this help"},
    [OPTION_VERSION] = {"version", 0, NULL, "show the version"},
};

static const char *const formats[] = {
    [FORMAT_TEXT] = "text",
    [FORMAT_JSON] = "json",
    [FORMAT_CSV] = "csv",
};
static const struct nml_names format_names = NML_NAMES(formats);

/* Each of these readers returns NULL, or what the value should have been. */

static const char *read_name(const struct nml_names *names, const char *value, unsigned *result,
                             struct nml_phrase *scratch)
{
    *result = nml_names_find(names, value);
    *scratch = nml_names_phrase(names);
    return *result ? NULL : scratch->text;
}

static const char *read_list(const char *value, struct nml_idset *set)
{
    return nml_idset_parse_list(value, set) == 0 && !nml_idset_is_empty(set)
               ? NULL
               : "a list such as 0-3,8, with numbers below 8192";
}

static const char *read_threads(const char *value, int *threads)
{
    int64_t number;

    if (nml_string_take_number(&value, &number) < 0 || *value || number < 1 ||
        number > NML_MAX_CPUS) {
        return "a number from 1 to 8192";
    }
    *threads = (int)number;
    return NULL;
}

static const char *read_ignored(const char *value, struct nml_phrase *scratch)
{
    *scratch = nml_phrase_of("a finding's id: %s", nml_rule_id(0));
    for (size_t i = 1; nml_rule_id(i); i++) {
        *scratch = nml_phrase_of("%s, %s", scratch->text, nml_rule_id(i));
    }
    return nml_ignore_pattern_is_valid(value) ? NULL : scratch->text;
}

static const char *read_value(struct invocation *invocation, enum option_id id, const char *value,
                              struct nml_phrase *scratch)
{
    struct nml_request *request = &invocation->request;

    switch (id) {
    case OPTION_PATTERN:
        return read_name(&nml_pattern_names, value, &request->pattern, scratch);
    case OPTION_TRAFFIC:
        return read_name(&nml_traffic_names, value, &request->traffic, scratch);
    case OPTION_PAGES:
        return read_name(&nml_pages_names, value, &request->pages, scratch);
    case OPTION_FORMAT:
        return read_name(&format_names, value, &invocation->format, scratch);
    case OPTION_FAIL_ON:
        return read_name(&nml_severity_names, value, &invocation->fail_on, scratch);
    case OPTION_THREADS:
        return read_threads(value, &request->threads);
    case OPTION_IGNORE:
        return read_ignored(value, scratch);
    case OPTION_AS:
        invocation->syntax_name = value;
        return NULL;
    case OPTION_CPUS:
        return read_list(value, &request->cpus);
    case OPTION_CPU_NODES:
        return read_list(value, &request->cpu_nodes);
    case OPTION_MEMORY_NODES:
        return read_list(value, &request->memory_nodes);
    case OPTION_NODES:
        read_list(value, &request->cpu_nodes);
        return read_list(value, &request->memory_nodes);
    case OPTION_SIZE:
        return nml_parse_size(value, &request->size_bytes) == 0 &&
                       request->size_bytes >= NML_SMALLEST_BUFFER_BYTES
                   ? NULL
                   : "a size of 4K or more, such as 512M or 2G";
    case OPTION_BUDGET:
        return nml_parse_duration(value, &request->budget_ns) == 0 && request->budget_ns > 0
                   ? NULL
                   : "a time such as 500ms, 10s or 2m";
    default:
        return *value ? NULL : "a path";
    }
}

static int apply_option(struct invocation *invocation, enum option_id id, const char *value,
                        struct nml_error *error)
{
    struct nml_phrase scratch;
    const char *expected = value ? read_value(invocation, id, value, &scratch) : NULL;
    const char **slot = &invocation->output_path;

    if (expected) {
        return NML_FAIL(error, -EINVAL, "--%s takes %s, not '%s'", option_specs[id].name, expected,
                        value);
    }
    invocation->given |= (option_set)1 << id;
    invocation->request.force |= id == OPTION_FORCE;
    invocation->request.all_pairs |= id == OPTION_ALL;
    if (id == OPTION_FROM) {
        slot = NML_LIST_ADD(&invocation->inputs);
    } else if (id == OPTION_IGNORE) {
        slot = NML_LIST_ADD(&invocation->ignored);
    } else if (id != OPTION_OUTPUT) {
        return 0;
    }
    if (!slot) {
        return -ENOMEM;
    }
    *slot = value;
    return 0;
}

static int apply_word(struct invocation *invocation, const char *word, struct nml_error *error)
{
    if (invocation->command_named) {
        return NML_FAIL(error, -EINVAL, "unexpected '%s'; to read a file, give --from %s", word,
                        nml_string_shell_word(word).text);
    }
    if (strcmp(word, "help") == 0) {
        invocation->given |= OPTION(HELP);
        return 0;
    }
    for (size_t i = 0; command_at(i); i++) {
        if (strcmp(command_at(i)->name, word) == 0) {
            invocation->command = command_at(i);
            invocation->command_named = true;
            return 0;
        }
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
        {OPTION(FROM) | OPTION(NO_MEASURE), MEASURING_OPTIONS | OPTION(THREADS) | OPTION(ALL),
         "nothing is measured"},
        {OPTION(NODES), OPTION(CPU_NODES) | OPTION(MEMORY_NODES), "--nodes sets both lists"},
        {OPTION(NO_MEASURE), OPTION(FULL), "nothing is measured"},
        {OPTION(AS), OPTION(JSON) | OPTION(FORMAT), "each chooses the form of the output"},
        {OPTION(MIX), OPTION(TRAFFIC), "it runs each traffic in turn"},
        {OPTION(BY_CPU) | OPTION(DISTRIBUTION), OPTION(PATTERN), "it has its own order of loads"},
        {OPTION(BY_CPU), OPTION(SIZE), "it has its own buffer"},
    };
    const option_set given = invocation->given;
    const option_set foreign = given & ~invocation->command->options;
    const option_set modes = given & MODE_OPTIONS;

    if (modes & (modes - 1)) {
        return NML_FAIL(error, -EINVAL, "--%s cannot go with --%s: choose one", first_name(modes),
                        first_name(modes & (modes - 1)));
    }
    if (foreign) {
        return NML_FAIL(error, -EINVAL, "--%s is not an option of %s", first_name(foreign),
                        invocation->command->name);
    }
    for (size_t i = 0; i < NML_COUNT(conflicts); i++) {
        if ((given & conflicts[i].some) && (given & conflicts[i].others)) {
            return NML_FAIL(error, -EINVAL, "--%s cannot go with --%s: %s",
                            first_name(given & conflicts[i].others),
                            first_name(given & conflicts[i].some), conflicts[i].why);
        }
    }
    if ((given & OPTION(JSON)) && (given & OPTION(FORMAT)) && invocation->format != FORMAT_JSON) {
        return NML_FAIL(error, -EINVAL, "--json cannot go with --format %s",
                        formats[invocation->format]);
    }
    if (invocation->format == FORMAT_CSV && !invocation->command->has_measurements) {
        return NML_FAIL(error, -EINVAL, "CSV is for measurements, and %s makes none; use --json",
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

    *invocation = (struct invocation){
        .command = command_at(0), .request = nml_request_default(), .format = FORMAT_TEXT};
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

        if (code < 0) {
            break;
        }
        rc = apply_code(invocation, code, word, error);
    }
    for (; rc == 0 && optind < argc; optind++) {
        rc = apply_word(invocation, argv[optind], error);
    }
    if (rc < 0 || invocation->given & (OPTION(HELP) | OPTION(VERSION))) {
        return rc;
    }
    rc = check_combination(invocation, error);
    if (rc == 0 && invocation->syntax_name) {
        rc = choose_syntax(invocation, error);
    }
    if (invocation->given & OPTION(JSON)) {
        invocation->format = FORMAT_JSON;
    }
    return rc;
}

void release_invocation(struct invocation *invocation)
{
    free(invocation->inputs.items);
    free(invocation->ignored.items);
}
