/* The value of each option, from text into the invocation. */
#include "cli/options.h"

#include <string.h>

#include "analyze/ranking.h"
#include "base/units.h"
#include "diagnose/diagnose.h"

#define MOST_ITEMS INT64_C(1000000000000)

static const char *const formats[] = {
    [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json",
    [FORMAT_CSV] = "csv",   [FORMAT_PROMETHEUS] = "prometheus",
    [FORMAT_HTML] = "html",
};
const struct nml_names format_names = NML_NAMES(formats);

static const char *const languages[] = {[NML_ENGLISH] = "en", [NML_CHINESE] = "zh"};
static const struct nml_names language_names = NML_NAMES(languages);

/* The options whose value is one of some names, and where it goes. */
static const struct {
    const struct nml_names *names;
    size_t offset;
} choices[OPTION_COUNT] = {
    [OPTION_PATTERN] = {&nml_pattern_names, offsetof(struct invocation, request.pattern)},
    [OPTION_TRAFFIC] = {&nml_traffic_names, offsetof(struct invocation, request.traffic)},
    [OPTION_PAGES] = {&nml_pages_names, offsetof(struct invocation, request.pages)},
    [OPTION_FORMAT] = {&format_names, offsetof(struct invocation, format)},
    [OPTION_LANG] = {&language_names, offsetof(struct invocation, language)},
    [OPTION_FAIL_ON] = {&nml_severity_names, offsetof(struct invocation, fail_on)},
    [OPTION_GOAL] = {&nml_goal_names, offsetof(struct invocation, placement.goal)},
    [OPTION_MEMORY] = {&nml_policy_names, offsetof(struct invocation, placement.memory_policy)},
    [OPTION_MODEL] = {&nml_queue_model_names, offsetof(struct invocation, request.queue.model)},
    [OPTION_RING] = {&nml_ring_kind_names, offsetof(struct invocation, request.queue.ring)},
    [OPTION_TEST] = {&nml_rdma_test_names, offsetof(struct invocation, rdma.test)},
};

struct nml_phrase option_choices(const struct command *command, enum option_id id,
                                 const char *separator)
{
    const struct nml_names *names = id == OPTION_AS ? command->syntaxes : choices[id].names;
    struct nml_phrase list = {{0}};

    for (unsigned value = 1; names && value < names->count; value++) {
        if (id != OPTION_FORMAT || formats_of(command) >> value & 1) {
            nml_phrase_append(&list, separator, nml_names_get(names, value));
        }
    }
    for (size_t i = 0; id == OPTION_IGNORE && nml_rule_id(i); i++) {
        list = nml_phrase_of("%s%s%s", list.text, i ? separator : "", nml_rule_id(i));
    }
    return list;
}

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

/* Underscores may group the digits. Commas may not: "0,100" is a list elsewhere. */
static const char *read_number(const char *value, int64_t least, int64_t most, int64_t *number,
                               struct nml_phrase *scratch)
{
    int rc = nml_string_take_number(&value, number);

    while (rc == 0 && *number <= most && *value == '_' && strspn(value + 1, "0123456789") == 3) {
        int64_t group;

        value++;
        rc = nml_string_take_number(&value, &group);
        *number = *number * 1000 + group;
    }
    *scratch = nml_phrase_of("a number from %lld to %lld", (long long)least, (long long)most);
    return rc < 0 || *value || *number < least || *number > most ? scratch->text : NULL;
}

static const char *read_count(const char *value, int least, int most, int *count,
                              struct nml_phrase *scratch)
{
    int64_t number = 0;
    const char *expected = read_number(value, least, most, &number, scratch);

    *count = expected ? *count : (int)number;
    return expected;
}

static const char *read_time(const char *value, int64_t *ns)
{
    return nml_parse_duration(value, ns) == 0 && *ns > 0 ? NULL : "a time such as 500ms, 10s or 2m";
}

static const char *read_chain(const char *value, struct nml_stages *chain)
{
    struct nml_idset seen = {0};
    int64_t cpu;

    *chain = (struct nml_stages){.arrangement = NML_AS_CHAINED};
    while (chain->count < NML_MOST_STAGES && nml_string_take_number(&value, &cpu) == 0 &&
           cpu < NML_MAX_CPUS && !nml_idset_has(&seen, (int)cpu)) {
        nml_idset_add(&seen, (int)cpu);
        chain->cpus[chain->count++] = (int)cpu;
        if (!*value && chain->count >= 2) {
            return NULL;
        }
        value += *value == ',';
    }
    return "from 2 to 64 different CPUs in order, such as 4,8,12";
}

static const char *read_ignored(const char *value, struct nml_phrase *scratch)
{
    *scratch = nml_phrase_of("a finding's id: %s",
                             option_choices(command_at(0), OPTION_IGNORE, ", ").text);
    return nml_ignore_pattern_is_valid(value) ? NULL : scratch->text;
}

const char *read_option_value(struct invocation *invocation, enum option_id id, const char *value,
                              struct nml_phrase *scratch)
{
    struct nml_request *request = &invocation->request;

    if (choices[id].names) {
        return read_name(choices[id].names, value,
                         (unsigned *)((char *)invocation + choices[id].offset), scratch);
    }
    switch (id) {
    case OPTION_THREADS:
        return read_count(value, 1, NML_MAX_CPUS, &request->threads, scratch);
    case OPTION_INSTANCES:
        return read_count(value, 1, NML_MAX_CPUS, &invocation->placement.instances, scratch);
    case OPTION_INSTANCE:
        return read_count(value, 0, NML_MAX_CPUS, &invocation->instance, scratch);
    case OPTION_AVOID:
        return read_list(value, &invocation->placement.avoid);
    case OPTION_IGNORE:
        return read_ignored(value, scratch);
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
        return read_time(value, &request->budget_ns);
    case OPTION_TIMEOUT:
        return read_time(value, &invocation->timeout_ns);
    case OPTION_STAGES:
        return read_count(value, 2, NML_MOST_STAGES, &request->queue.stages, scratch);
    case OPTION_CHAIN:
        return read_chain(value, &request->queue.chain);
    case OPTION_ITEMS:
        return read_number(value, 1, MOST_ITEMS, &request->queue.items, scratch);
    case OPTION_WORK:
        return read_number(value, 0, NML_MS, &request->queue.work_ns, scratch);
    case OPTION_ROUNDS:
        return read_count(value, NML_LEAST_ROUNDS, NML_MOST_ROUNDS, &invocation->trial.rounds,
                          scratch);
    case OPTION_PID:
        return read_count(value, 1, INT_MAX, &invocation->pid, scratch);
    case OPTION_PORT:
        return read_count(value, 1, UINT16_MAX, &invocation->rdma.port, scratch);
    case OPTION_PEER:
    case OPTION_HOSTS:
        return *value && *value != '-' ? NULL : "a host's name or address";
    default:
        return *value ? NULL : "a name or a path";
    }
}
