#include "cli/session.h"

static int run(struct session *session)
{
    return session_show_kind(session, NML_BANDWIDTH_MATRIX, nml_measure_bandwidth_matrix);
}

const struct command bandwidth_command = {
    .name = "bandwidth",
    .summary = "Measure memory bandwidth between nodes, counting each byte loaded or stored once.",
    .examples = "  numalens bandwidth\n"
                "  numalens bandwidth --traffic triad --threads 1 --nodes 0\n",
    .options = COMMON_OPTIONS | RUNNER_OPTIONS | OPTION(TRAFFIC) | OPTION(THREADS),
    .has_measurements = true,
    .run = run,
};
