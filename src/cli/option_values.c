/* The value of each option, from text into the invocation. */
#include "cli/options.h"

#include <string.h>

#include "analyze/standings.h"
#include "base/units.h"
#include "diagnose/diagnose.h"

#define MOST_ITEMS INT64_C(1000000000000)

static const char *const formats[] = {
    [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json",
    [FORMAT_CSV] = "csv",   [FORMAT_PROMETHEUS] = "prometheus",
    [FORMAT_HTML] = "html",
};
const struct nml_names format_names = NML_NAMES(formats);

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
    *scratch = nml_phrase_of("a finding's id: %s", nml_rule_id(0));
    for (size_t i = 1; nml_rule_id(i); i++) {
        *scratch = nml_phrase_of("%s, %s", scratch->text, nml_rule_id(i));
    }
    return nml_ignore_pattern_is_valid(value) ? NULL : scratch->text;
}

const char *read_option_value(struct invocation *invocation, enum option_id id, const char *value,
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
        return read_count(value, 1, NML_MAX_CPUS, &request->threads, scratch);
    case OPTION_INSTANCES:
        return read_count(value, 1, NML_MAX_CPUS, &invocation->placement.instances, scratch);
    case OPTION_INSTANCE:
        return read_count(value, 0, NML_MAX_CPUS, &invocation->instance, scratch);
    case OPTION_GOAL:
        return read_name(&nml_goal_names, value, &invocation->placement.goal, scratch);
    case OPTION_MEMORY:
        return read_name(&nml_policy_names, value, &invocation->placement.memory_policy, scratch);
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
    case OPTION_MODEL:
        return read_name(&nml_queue_model_names, value, &request->queue.model, scratch);
    case OPTION_RING:
        return read_name(&nml_ring_kind_names, value, &request->queue.ring, scratch);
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
    case OPTION_TEST:
        return read_name(&nml_rdma_test_names, value, &invocation->rdma.test, scratch);
    case OPTION_PORT:
        return read_count(value, 1, UINT16_MAX, &invocation->rdma.port, scratch);
    case OPTION_PEER:
    case OPTION_HOSTS:
        return *value && *value != '-' ? NULL : "a host's name or address";
    default:
        return *value ? NULL : "a name or a path";
    }
}
