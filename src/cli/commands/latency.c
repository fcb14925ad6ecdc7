#include "cli/measuring.h"

struct options {
    struct mode mode;
    struct nml_request request;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"sweep", NULL, TR_LATER("measure at each buffer size, from L1 to memory"),
     OPTION_MODE(options, mode, NML_LATENCY_SWEEP)},
    {"by-cpu", NULL,
     TR_LATER("measure one buffer from each L3 group, or from each of --cpus; this reveals hidden "
              "nodes"),
     OPTION_MODE(options, mode, NML_LATENCY_BY_CPU)},
    {"distribution", NULL,
     TR_LATER("measure each cache line separately; this reveals interleaved memory"),
     OPTION_MODE(options, mode, NML_LATENCY_DISTRIBUTION)},
    {"loaded", NULL,
     TR_LATER("measure while the other cores load the memory, from idle to saturation"),
     OPTION_MODE(options, mode, NML_LOADED_LATENCY)},
    {"pattern", "NAME",
     TR_LATER("the order of the loads: windowed (default; few TLB misses), random (includes TLB "
              "misses) or sequential (measures the prefetcher)"),
     OPTION_ENUM(options, request.pattern, nml_pattern_names)},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"by-cpu distribution", "pattern", "that measurement has its own order of loads"},
    {"by-cpu", "size", "that measurement has its own buffer size"},
    {0},
};

static const struct option_group group = {.options = options, .conflicts = conflicts};

static int run(struct session *session)
{
    static const enum nml_measurement_kind kinds[] = {NML_LATENCY_MATRIX, NML_LATENCY_SWEEP,
                                                      NML_LATENCY_BY_CPU, NML_LATENCY_DISTRIBUTION,
                                                      NML_LOADED_LATENCY, 0};
    const struct options *own = session->invocation->options;
    const struct selection selection = {
        kinds, own->mode,
        .pattern = first_given(session->invocation, "pattern") ? own->request.pattern : 0};

    return session_show_selection(session, &own->request, &selection);
}

const struct command latency_command = {
    .name = "latency",
    .summary =
        TR_LATER("Measure memory latency: between nodes, by cache level, by CPU or under load."),
    .examples = "  numalens latency\n"
                "  numalens latency --sweep --cpus 1\n"
                "  numalens latency --pattern random --pages small --format csv\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group},
               MEASURING_OPTIONS(options, request, NULL),
               INPUT_OPTIONS,
               OUTPUT_OPTIONS},
    .discovery = DISCOVER_ALL,
    .contents = MEASURED_CONTENTS | NML_CONTENT_METRICS,
    .shows_each_machine = true,
    .run = run,
};
