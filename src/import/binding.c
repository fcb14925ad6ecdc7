#include "import/binding.h"

#include <ctype.h>
#include <string.h>

/* Bounds on the search for a run's exports, which every run repeats. */
#define MOST_LINES_AFTER_EXPORT 400
#define MOST_EXPORTS 8
#define LONGEST_EXPORT 256
#define MASK_DIGIT_BITS 4

#define MEMBER(name) offsetof(struct nml_typed_binding, name)

struct option {
    const char *name;
    size_t member;
    enum nml_policy policy;
    char letter;
};

static const struct option numactl_options[] = {
    {"cpunodebind", MEMBER(cpu_nodes), NML_POLICY_UNKNOWN, 'N'},
    {"cpubind", MEMBER(cpu_nodes), NML_POLICY_UNKNOWN, 'c'},
    {"physcpubind", MEMBER(cpus), NML_POLICY_UNKNOWN, 'C'},
    {"membind", MEMBER(memory_nodes), NML_POLICY_BIND, 'm'},
    {"preferred", MEMBER(memory_nodes), NML_POLICY_PREFERRED, 'p'},
    {"preferred-many", MEMBER(memory_nodes), NML_POLICY_PREFERRED, 'P'},
    {"interleave", MEMBER(memory_nodes), NML_POLICY_INTERLEAVE, 'i'},
    {"weighted-interleave", MEMBER(memory_nodes), NML_POLICY_INTERLEAVE, 'w'},
    {0},
};

static const struct option numalens_options[] = {
    {"nodes", MEMBER(cpu_nodes), NML_POLICY_UNKNOWN, 0},
    {"cpu-nodes", MEMBER(cpu_nodes), NML_POLICY_UNKNOWN, 0},
    {"cpus", MEMBER(cpus), NML_POLICY_UNKNOWN, 0},
    {"near", MEMBER(near), NML_POLICY_UNKNOWN, 0},
    {"memory-nodes", MEMBER(memory_nodes), NML_POLICY_PREFERRED, 0},
    {0},
};

static const struct {
    const char *name;
    size_t member;
} variables[] = {
    {"OMP_NUM_THREADS", MEMBER(threads)},
    {"OMP_PLACES", MEMBER(places)},
    {"GOMP_CPU_AFFINITY", MEMBER(affinity)},
};

/* They leave the program where the shell would have put it. */
static const char *const wrappers[] = {"sudo",   "env",  "time", "timeout", "nohup", "nice",
                                       "stdbuf", "chrt", "exec", "do",      "export"};

static struct nml_word *member_of(struct nml_typed_binding *typed, size_t member)
{
    return (struct nml_word *)((char *)typed + member);
}

static struct nml_word file_name(struct nml_word path)
{
    const char *slash = memrchr(path.start, '/', path.length);

    return slash ? (struct nml_word){slash + 1, (size_t)(path.start + path.length - slash - 1)}
                 : path;
}

static bool next_option(struct nml_shell *shell, struct nml_word *option)
{
    struct nml_shell ahead = *shell;
    const bool found = nml_next_word(&ahead, option) && nml_word_after(*option, "-").start;

    *shell = found ? ahead : *shell;
    return found;
}

static void read_option(struct nml_shell *shell, struct nml_word word, const struct option *options,
                        struct nml_typed_binding *typed)
{
    for (const struct option *option = options; option->name; option++) {
        const struct nml_word value = nml_option_value(shell, word, option->letter, option->name);

        if (value.start) {
            const bool all = nml_word_is(value, "all");

            *member_of(typed, option->member) = all ? (struct nml_word){0} : value;
            typed->memory_policy = option->policy ? option->policy : typed->memory_policy;
            typed->bound = all && !option->policy ? typed->bound : NML_YES;
            return;
        }
    }
}

static void read_numactl(struct nml_shell *shell, struct nml_typed_binding *typed)
{
    struct nml_word word;

    while (next_option(shell, &word)) {
        if (nml_word_is(word, "-l") || nml_word_is(word, "--localalloc")) {
            typed->memory_policy = NML_POLICY_LOCAL;
        }
        read_option(shell, word, numactl_options, typed);
    }
    if (nml_word_is(typed->memory_nodes, "same")) {
        typed->memory_nodes = typed->cpu_nodes;
    }
    /* "netdev:ib0", "pci:0000:41:00.0" */
    if (typed->cpu_nodes.length > 0 && isalpha((unsigned char)*typed->cpu_nodes.start)) {
        const struct nml_word device = typed->cpu_nodes;
        const char *colon = memchr(device.start, ':', device.length);

        if (colon) {
            typed->near =
                (struct nml_word){colon + 1, (size_t)(device.start + device.length - colon - 1)};
        }
    }
}

static void read_taskset(struct nml_shell *shell, struct nml_typed_binding *typed)
{
    struct nml_word word;
    bool is_list = false;

    while (next_option(shell, &word)) {
        is_list |= memchr(word.start, 'c', word.length) != NULL;
    }
    nml_next_word(shell, is_list ? &typed->cpus : &typed->cpu_mask);
    typed->bound = NML_YES;
}

static void read_numalens(struct nml_shell *shell, struct nml_typed_binding *typed)
{
    enum nml_policy policy = NML_POLICY_UNKNOWN;
    struct nml_word word;

    if (!nml_next_word(shell, &word) || !nml_word_is(word, "run")) {
        typed->bound = NML_MAYBE;
        return;
    }
    typed->bound = NML_YES;
    while (next_option(shell, &word) && !nml_word_is(word, "--")) {
        const struct nml_word memory = nml_option_value(shell, word, 0, "memory");

        if (memory.start) {
            policy = nml_names_find(&nml_policy_names, nml_word_phrase(memory).text);
        } else if (nml_option_value(shell, word, 0, "goal").start == NULL) {
            struct nml_shell ahead;

            read_option(shell, word, numalens_options, typed);
            /* The number or list after an option that says nothing about the place. */
            ahead = *shell;
            if (nml_next_word(&ahead, &word) && isdigit((unsigned char)*word.start)) {
                *shell = ahead;
            }
        }
    }
    typed->memory_policy = policy ? policy : typed->memory_policy;
}

/* Returns whether the word sets a variable, whichever that is. */
static bool read_assignment(struct nml_word word, struct nml_typed_binding *typed)
{
    for (size_t i = 0; i < NML_COUNT(variables); i++) {
        const struct nml_word value = nml_word_after(nml_word_after(word, variables[i].name), "=");

        if (value.start) {
            *member_of(typed, variables[i].member) = value;
        }
    }
    return memchr(word.start, '=', word.length) != NULL;
}

/* A wrapper, its options, or a label such as "Server:". */
static bool is_neutral(struct nml_word name)
{
    for (size_t i = 0; i < NML_COUNT(wrappers); i++) {
        if (nml_word_is(name, wrappers[i])) {
            return true;
        }
    }
    return name.length == 0 || *name.start == '-' || isdigit((unsigned char)*name.start) ||
           name.start[name.length - 1] == ':';
}

static bool is_binder(struct nml_word name)
{
    return nml_word_is(name, "numactl") || nml_word_is(name, "taskset") ||
           nml_word_is(name, "numalens");
}

/* Prose may begin with a program's name too, but then has several words and no option. */
static bool has_arguments_of_a_command(struct nml_shell shell)
{
    struct nml_word word;

    for (int count = 0; nml_next_word(&shell, &word); count++) {
        if (count == 2 || *word.start == '-') {
            return count < 2;
        }
    }
    return true;
}

bool nml_next_program(struct nml_shell *shell, bool (*is_program)(struct nml_word name),
                      struct nml_typed_binding *typed)
{
    struct nml_word word;

    do {
        *typed = (struct nml_typed_binding){.bound = NML_NO};
        while (nml_next_word(shell, &word)) {
            const struct nml_word name = file_name(word);

            if (read_assignment(word, typed)) {
                continue;
            }
            if (is_program ? is_program(name) : !is_binder(name) && !is_neutral(name)) {
                typed->program = name;
                if (typed->bound == NML_NO && !shell->prompted &&
                    !has_arguments_of_a_command(*shell)) {
                    typed->bound = NML_MAYBE;
                }
                return true;
            }
            if (nml_word_is(name, "numactl")) {
                read_numactl(shell, typed);
            } else if (nml_word_is(name, "taskset")) {
                read_taskset(shell, typed);
            } else if (nml_word_is(name, "numalens")) {
                read_numalens(shell, typed);
            } else if (!is_neutral(name)) {
                *typed = (struct nml_typed_binding){.bound = NML_MAYBE};
            }
        }
    } while (nml_next_command(shell));
    return false;
}

/* What a line exports. A variable that it unsets is present, but empty. */
static struct nml_typed_binding read_exports(struct nml_shell shell)
{
    struct nml_typed_binding exports = {0};
    struct nml_word word;

    do {
        const bool begins = nml_next_word(&shell, &word);
        const bool unsets = begins && nml_word_is(word, "unset");
        const bool sets = begins && nml_word_is(word, "export");

        while (sets && nml_next_word(&shell, &word)) {
            read_assignment(word, &exports);
        }
        while (unsets && nml_next_word(&shell, &word)) {
            for (size_t i = 0; i < NML_COUNT(variables); i++) {
                if (nml_word_is(word, variables[i].name)) {
                    *member_of(&exports, variables[i].member) = (struct nml_word){word.start, 0};
                }
            }
        }
    } while (nml_next_command(&shell));
    return exports;
}

void nml_add_exports(struct nml_typed_binding *typed, const struct nml_paste *paste, int offset)
{
    for (int back = 0, seen = 0; back < MOST_LINES_AFTER_EXPORT && seen < MOST_EXPORTS; back++) {
        const char *line = nml_paste_peek(paste, offset - back);
        struct nml_typed_binding exports;

        if (strnlen(line, LONGEST_EXPORT) == LONGEST_EXPORT || !strstr(line, "OMP_") ||
            (!strstr(line, "export ") && !strstr(line, "unset "))) {
            continue;
        }
        exports = read_exports(nml_shell_at(paste, offset - back));
        seen++;
        for (size_t i = 0; i < NML_COUNT(variables); i++) {
            struct nml_word *own = member_of(typed, variables[i].member);

            *own = own->start ? *own : *member_of(&exports, variables[i].member);
        }
    }
}

/* `count` ids from `first`, `stride` apart. */
struct series {
    int64_t first;
    int64_t count;
    int64_t stride;
};

/* False if one is out of range or already there, which also bounds the work that a list causes. */
static bool add_series(struct nml_idset *set, struct series series)
{
    for (int64_t id = series.first; series.count > 0; series.count--) {
        if (id >= NML_MAX_CPUS || series.stride > NML_MAX_CPUS || nml_idset_has(set, (int)id)) {
            return false;
        }
        nml_idset_add(set, (int)id);
        id += series.stride;
    }
    return true;
}

/* Steps over the pattern if it comes next. */
static const char *take_optional(const char *at, const char *pattern, int64_t *value)
{
    const char *rest = nml_scan(at, pattern, value);

    return rest ? rest : at;
}

/* "0-3,8-14:2"; libgomp also separates by spaces. */
static bool parse_list(struct nml_word list, int64_t most_ids, struct nml_idset *set)
{
    const char *at = list.start;

    while (at && at < list.start + list.length) {
        struct series series = {.stride = 1};
        int64_t last;

        at = nml_scan(at + strspn(at, ", "), "%d", &series.first);
        last = series.first;
        at = take_optional(take_optional(at, "-%d", &last), ":%d", &series.stride);
        if (!at || last < series.first || last >= most_ids || series.stride < 1) {
            return false;
        }
        series.count = (last - series.first) / series.stride + 1;
        at = add_series(set, series) ? at : NULL;
    }
    return at != NULL;
}

static bool parse_cpus(struct nml_word list, struct nml_idset *set)
{
    return parse_list(list, NML_MAX_CPUS, set);
}

static bool parse_nodes(struct nml_word list, struct nml_idset *set)
{
    return parse_list(list, NML_MAX_NODES, set);
}

/* OpenMP's "{0,1},{4:2},{8:4}:2:16": both a CPU and a place may have a count and a stride. */
static bool parse_places(struct nml_word places, struct nml_idset *set)
{
    const char *at = places.start;

    while (at && at < places.start + places.length) {
        struct nml_idset place = {0};
        struct series copies = {.count = 1, .stride = 1};

        at = nml_scan(at + strspn(at, ", "), "{");
        while (at && *at != '}') {
            struct series cpus = {.count = 1, .stride = 1};

            at = nml_scan(at + strspn(at, ", "), "%d", &cpus.first);
            at = take_optional(take_optional(at, ":%d", &cpus.count), ":%d", &cpus.stride);
            at = at && add_series(&place, cpus) ? at : NULL;
        }
        at = take_optional(take_optional(nml_scan(at, "}"), ":%d", &copies.count), ":%d",
                           &copies.stride);
        NML_FOR_EACH_ID (cpu, &place) {
            copies.first = cpu;
            at = at && add_series(set, copies) ? at : NULL;
        }
    }
    return at != NULL;
}

/* taskset's "0xf0", which may have commas anywhere. */
static bool parse_mask(struct nml_word mask, struct nml_idset *set)
{
    static const char digits[] = "0123456789abcdef";
    int bit = 0;

    mask = nml_word_after(mask, "0x").start ? nml_word_after(mask, "0x") : mask;
    for (size_t i = mask.length; i-- > 0;) {
        const char *digit = strchr(digits, tolower((unsigned char)mask.start[i]));

        if ((!digit && mask.start[i] != ',') || bit >= NML_MAX_CPUS) {
            return false;
        }
        for (int place = 0; digit && place < MASK_DIGIT_BITS; place++, bit++) {
            nml_idset_add(set, (digit - digits) >> place & 1 ? bit : NML_UNKNOWN);
        }
    }
    return true;
}

static int set_list(char **slot, struct nml_word word,
                    bool (*parse)(struct nml_word word, struct nml_idset *set))
{
    struct nml_idset set = {0};
    struct nml_text list = {0};
    int rc = 0;

    if (!*slot && word.length > 0 && parse(word, &set) && !nml_idset_is_empty(&set)) {
        nml_idset_write(&set, &list);
        rc = nml_string_set(slot, nml_text_string(&list));
    }
    return nml_text_release(&list) < 0 ? -ENOMEM : rc;
}

int nml_binding_set(struct nml_binding *binding, const struct nml_typed_binding *typed)
{
    const struct nml_word near = typed->near;
    /* "cores" and "sockets" spread the threads over all the CPUs that they have anyway. */
    const bool has_places =
        typed->places.length > 0 && !isalpha((unsigned char)*typed->places.start);
    int rc = set_list(&binding->cpu_nodes, typed->cpu_nodes, parse_nodes);

    binding->bound = has_places || typed->affinity.length > 0 ? NML_YES : typed->bound;
    binding->memory_policy = typed->memory_policy;
    rc = rc < 0 ? rc : set_list(&binding->memory_nodes, typed->memory_nodes, parse_nodes);
    /* OpenMP binds last. libgomp ignores its own variable if OMP_PLACES is set. */
    if (rc == 0 && typed->places.length > 0) {
        rc = set_list(&binding->cpus, typed->places, parse_places);
    } else if (rc == 0) {
        rc = set_list(&binding->cpus, typed->affinity, parse_cpus);
    }
    rc = rc < 0 ? rc : set_list(&binding->cpus, typed->cpus, parse_cpus);
    rc = rc < 0 ? rc : set_list(&binding->cpus, typed->cpu_mask, parse_mask);
    return rc < 0 || near.length == 0 || memchr(near.start, '$', near.length)
               ? rc
               : nml_string_set(&binding->near, nml_word_phrase(near).text);
}
