#include "cli/measuring.h"

struct options {
    struct mode mode;
    struct nml_request request;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"sweep", NULL, TR_LATER("measure at each buffer size, from L1 to memory"),
     OPTION_MODE(options, mode, NML_BANDWIDTH_SWEEP)},
    {"mix", NULL, TR_LATER("measure the whole machine at each ratio of reads to writes"),
     OPTION_MODE(options, mode, NML_BANDWIDTH_MIX)},
    {"scaling", NULL,
     TR_LATER("measure with more and more threads, in one L3 group and in one node"),
     OPTION_MODE(options, mode, NML_BANDWIDTH_SCALING)},
    {"traffic", "NAME",
     TR_LATER("read (default), write, copy, triad, or a ratio of reads to writes: 3:1, 2:1 or 1:1"),
     OPTION_ENUM(options, request.traffic, nml_traffic_names)},
    {"threads", "N",
     TR_LATER("use N threads on each node (default: one on every core; with --sweep, one thread)"),
     OPTION_INT(options, request.threads, 1, NML_MAX_CPUS), .measures = true},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"mix", "traffic", "--mix runs each traffic in turn"},
    {0},
};

static const struct option_group group = {.options = options, .conflicts = conflicts};

static int run(struct session *session)
{
    static const enum nml_measurement_kind kinds[] = {NML_BANDWIDTH_MATRIX,
                                                      NML_BANDWIDTH_SWEEP,
                                                      NML_BANDWIDTH_MIX,
                                                      NML_BANDWIDTH_SCALING,
                                                      NML_RDMA,
                                                      0};
    const struct options *own = session->invocation->options;
    const struct selection selection = {
        kinds, own->mode,
        .traffic = first_given(session->invocation, "traffic") ? own->request.traffic : 0};

    return session_show_selection(session, &own->request, &selection);
}

const struct command bandwidth_command = {
    .name = "bandwidth",
    .summary = TR_LATER(
        "Measure memory bandwidth: between nodes, by cache level, by read ratio or by threads."),
    .examples = "  numalens bandwidth\n"
                "  numalens bandwidth --traffic triad --threads 1 --nodes 0\n"
                "  numalens bandwidth --scaling\n",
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
