#include "base/units.h"
#include "cli/measuring.h"

#define MOST_ITEMS INT64_C(1000000000000)

struct options {
    struct nml_request request;
};

static const struct options defaults;

static int read_chain(const struct option_spec *spec, const char *value, void *member,
                      struct nml_error *error)
{
    struct nml_stages *chain = member;
    struct nml_idset seen = {0};
    const char *rest = value;
    int64_t cpu;

    *chain = (struct nml_stages){.arrangement = NML_AS_CHAINED};
    while (chain->count < NML_MOST_STAGES && nml_string_take_number(&rest, &cpu) == 0 &&
           cpu < NML_MAX_CPUS && !nml_idset_has(&seen, (int)cpu)) {
        nml_idset_add(&seen, (int)cpu);
        chain->cpus[chain->count++] = (int)cpu;
        if (!*rest && chain->count >= 2) {
            return 0;
        }
        rest += *rest == ',';
    }
    return option_refuse(spec, "from 2 to 64 different CPUs in order, such as 4,8,12", value,
                         error);
}

static const struct option_spec options[] = {
    {"model", "NAME",
     TR_LATER("route-worker (two threads) or pipeline (three threads); default: both"),
     OPTION_ENUM(options, request.queue.model, nml_queue_model_names), .measures = true},
    {"stages", "N", TR_LATER("measure a pipeline of N threads"),
     OPTION_INT(options, request.queue.stages, 2, NML_MOST_STAGES), .measures = true},
    {"chain", "CPUS",
     TR_LATER("run the stages on these CPUs, in this order, as in 4,8,12 (default: one chain for "
              "each distance in the machine)"),
     OPTION_CUSTOM(options, request.queue.chain, struct nml_stages, read_chain), .measures = true},
    {"ring", "NAME",
     TR_LATER("classic (a shared head and tail) or tuned (<numalens/ring.h>); default: both"),
     OPTION_ENUM(options, request.queue.ring, nml_ring_kind_names), .measures = true},
    {"items", "N", TR_LATER("send N items in each run (default: enough for 30 ms)"),
     OPTION_INT64(options, request.queue.items, 1, MOST_ITEMS), .measures = true},
    {"work", "NS", TR_LATER("nanoseconds that each thread spends on an item (default: 0)"),
     OPTION_INT64(options, request.queue.work_ns, 0, NML_MS), .measures = true},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"chain", "model stages cpus nodes", "--chain already names the CPU of each stage"},
    {0},
};

static const struct option_group group = {.options = options, .conflicts = conflicts};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;

    return own->request.queue.model == NML_ROUTE_WORKER && own->request.queue.stages > 2
               ? NML_FAIL(error, -EINVAL,
                          "route-worker has two stages, so leave out --model or --stages")
               : 0;
}

static int run(struct session *session)
{
    static const enum nml_measurement_kind kinds[] = {NML_QUEUE, 0};
    const struct options *own = session->invocation->options;

    return session_show_selection(session, &own->request, &(struct selection){.kinds = kinds});
}

const struct command queue_command = {
    .name = "queue",
    .summary = TR_LATER(
        "Measure how fast threads pass items through queues, at each distance between them."),
    .examples = "  numalens queue\n"
                "  numalens queue --model pipeline --ring classic --items 100000000\n"
                "  numalens queue --chain 4,8,12 --work 50\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group},
               MEASURING_OPTIONS(options, request, "cpus nodes budget"),
               INPUT_OPTIONS,
               OUTPUT_OPTIONS},
    .discovery = DISCOVER_ALL,
    .contents = MEASURED_CONTENTS | NML_CONTENT_METRICS,
    .check = check,
    .run = run,
};
