#include "cli/compat/mlc.h"

#include <string.h>

#include "cli/options/suggest.h"
#include "cli/terminal.h"
#include "measure/mlc_terms.h"

#define IN(mode) (1U << MLC_##mode)
#define CHASES (IN(LATENCY_MATRIX) | IN(IDLE))
#define MIXES (IN(PEAK) | IN(MAXIMUM))
#define STREAMS (MIXES | IN(BANDWIDTH_MATRIX) | IN(LOADED))
#define ANY (CHASES | STREAMS | IN(C2C))

static const struct flag modes[] = {
    [MLC_LATENCY_MATRIX] = {"--latency_matrix", NULL, TR_LATER("latency between nodes")},
    [MLC_PEAK] = {"--peak_injection_bandwidth", NULL,
                  TR_LATER("bandwidth at five ratios of reads to writes")},
    [MLC_BANDWIDTH_MATRIX] = {"--bandwidth_matrix", NULL, TR_LATER("bandwidth between nodes")},
    [MLC_LOADED] = {"--loaded_latency", NULL, TR_LATER("latency and bandwidth at each delay")},
    [MLC_C2C] = {"--c2c_latency", NULL,
                 TR_LATER("latency between caches; without a mode, these first five modes run")},
    [MLC_IDLE] = {"--idle_latency", NULL, TR_LATER("latency from one CPU to one node")},
    [MLC_MAXIMUM] = {"--max_bandwidth", NULL,
                     TR_LATER("bandwidth at the five ratios, each at its best delay")},
    [MLC_VERSION] = {"--version", NULL, TR_LATER("show the version")},
};

static const struct flag force_flag = {
    "--force", NULL,
    TR_LATER(
        "measure bandwidth even if that slows other running work; NUMALENS_FORCE=1 does the same")};

static const struct rule {
    struct flag flag;
    unsigned used_in;
    /* Modes in which it changes MLC's result and is not implemented. Other modes ignore it. */
    unsigned refused_in;
} rules[] = {
    {{"-a", NULL, TR_LATER("show a row for each CPU")}, IN(LATENCY_MATRIX), 0},
    {{"-b", "N",
      TR_LATER("the buffer size, in KiB or with K, m or g; for bandwidth, it is per thread")},
     CHASES | STREAMS,
     IN(C2C)},
    {{"-c", "N", TR_LATER("the CPU that measures the latency")}, IN(IDLE) | IN(LOADED), IN(C2C)},
    {{"-d", "N", TR_LATER("measure only at this delay")}, IN(LOADED), 0},
    {{"-D", "N", TR_LATER("the number of cache lines in each shuffled window")},
     CHASES | IN(LOADED),
     IN(C2C)},
    {{"-e", NULL, TR_LATER("do not change the prefetchers (numalens never does)")}, ANY, 0},
    {{"-g", "FILE", TR_LATER("read the delays from FILE, one on each line")}, IN(LOADED), 0},
    {{"-h", NULL, TR_LATER("use reserved pages of 1 GiB")}, ANY, 0},
    {{"-i", "N", TR_LATER("put the buffer on this CPU's node")}, IN(IDLE) | IN(LOADED), IN(C2C)},
    {{"-j", "N", TR_LATER("put the buffer on this node")}, IN(IDLE) | IN(LOADED), 0},
    {{"-k", "LIST", TR_LATER("the CPUs that generate the load")}, MIXES | IN(LOADED), 0},
    {{"-l", "N", TR_LATER("the stride in bytes; for bandwidth it must be 64")},
     CHASES | STREAMS,
     0},
    {{"-L", NULL,
      TR_LATER("use reserved pages of 2 MiB, or transparent ones if none are reserved")},
     ANY,
     0},
    {{"-m", "HEX", TR_LATER("the same as -k, with a mask")}, MIXES | IN(LOADED), 0},
    {{"-o", "FILE", TR_LATER("read the load from FILE, in lines such as 0-7 R seq 40000 dram 1")},
     IN(LOADED),
     0},
    {{"-r", NULL, TR_LATER("use random access (numalens always does)")}, ANY, 0},
    {{"-R", NULL, TR_LATER("the load only reads (default)")}, IN(BANDWIDTH_MATRIX) | IN(LOADED), 0},
    {{"-t", "N", TR_LATER("measure each figure for N seconds (default: until it is steady)")},
     CHASES | STREAMS,
     0},
    {{"-T", NULL, TR_LATER("measure only the load's bandwidth, and no latency")}, IN(LOADED), 0},
    {{"-W", "N", TR_LATER("the mix of reads and writes: 2, 3, 5 to 8, 10 or 11")},
     IN(BANDWIDTH_MATRIX) | IN(LOADED),
     0},
    {{"-x", "N", TR_LATER("time at least N million loads; 0 is one pass")}, CHASES, IN(C2C)},
    {{"-X", NULL, TR_LATER("use only one thread on each core")}, ANY, 0},
    {{"-Y", NULL, TR_LATER("use AVX2 (default: the fastest instructions)")}, STREAMS, 0},
    {{"-Z", NULL, TR_LATER("use AVX-512")}, STREAMS, 0},
};

const struct flag *mlc_flag_at(size_t index)
{
    if (index < NML_COUNT(modes)) {
        return &modes[index];
    }
    index -= NML_COUNT(modes);
    if (index < NML_COUNT(rules)) {
        return &rules[index].flag;
    }
    return index == NML_COUNT(rules) ? &force_flag : NULL;
}

static const struct rule *rule_of(char letter)
{
    for (size_t i = 0; i < NML_COUNT(rules); i++) {
        if (rules[i].flag.name[1] == letter) {
            return &rules[i];
        }
    }
    return NULL;
}

const char *mlc_value(const struct mlc_arguments *arguments, enum mlc_mode mode, char letter)
{
    const struct rule *rule = rule_of(letter);

    return rule && rule->used_in >> mode & 1 ? arguments->values[(size_t)letter] : NULL;
}

static int take_word(const char *word, struct mlc_arguments *arguments, struct nml_error *error)
{
    const struct rule *rule = word[0] == '-' ? rule_of(word[1]) : NULL;

    for (enum mlc_mode mode = 0; mode < NML_COUNT(modes); mode++) {
        if (strcmp(word, modes[mode].name) != 0) {
            continue;
        }
        if (arguments->mode != MLC_DEFAULT_RUN && arguments->mode != mode) {
            return NML_FAIL(error, -EINVAL, "%s cannot be used with %s: choose one",
                            modes[arguments->mode].name, word);
        }
        arguments->mode = mode;
        return 0;
    }
    if (strcmp(word, force_flag.name) == 0) {
        arguments->force = true;
        return 0;
    }
    if (word[0] != '-') {
        return NML_FAIL(error, -EINVAL,
                        "unexpected argument '%s'; a value follows its flag without a space", word);
    }
    if (!rule || (word[2] && !rule->flag.value_name)) {
        return NML_FAIL(error, -EINVAL,
                        "%s is not implemented%s; numalens mlc --help lists the flags that are",
                        word, suggest_option(command_named("mlc"), word).text);
    }
    if (!word[2] && rule->flag.value_name) {
        return NML_FAIL(error, -EINVAL, "%s needs a value without a space, as in %s%s", word, word,
                        rule->flag.value_name);
    }
    arguments->values[(size_t)word[1]] = word + 2;
    return 0;
}

static int check_flags(const struct mlc_arguments *arguments, struct nml_error *error)
{
    static const char conflicts[][3] = {"RW", "km", "dg", "Lh", "YZ", "tx", "ok", "om", "oW"};
    const bool all = arguments->mode == MLC_DEFAULT_RUN;
    const unsigned running = all ? ANY & ~(IN(IDLE) | IN(MAXIMUM)) : 1U << arguments->mode;

    for (size_t i = 0; i < NML_COUNT(conflicts); i++) {
        if (arguments->values[(size_t)conflicts[i][0]] &&
            arguments->values[(size_t)conflicts[i][1]]) {
            return NML_FAIL(error, -EINVAL, "-%c cannot be used with -%c: choose one",
                            conflicts[i][0], conflicts[i][1]);
        }
    }
    for (const struct rule *rule = rules; rule < rules + NML_COUNT(rules); rule++) {
        if (!arguments->values[(size_t)rule->flag.name[1]] || rule->used_in & running) {
            continue;
        }
        if (rule->refused_in & running) {
            return NML_FAIL(
                error, -EINVAL,
                "%s is not implemented for %s; to measure chosen CPUs, use numalens c2c --cpus",
                rule->flag.name, modes[arguments->mode].name);
        }
        terminal_say("%s has no effect in this mode, and is ignored", rule->flag.name);
    }
    return 0;
}

int mlc_parse(char **words, struct mlc_arguments *arguments, struct nml_error *error)
{
    int rc = 0;

    *arguments = (struct mlc_arguments){.mode = MLC_DEFAULT_RUN};
    for (; rc == 0 && *words; words++) {
        rc = take_word(*words, arguments, error);
    }
    return rc < 0 ? rc : check_flags(arguments, error);
}
