#include "cli/session.h"

static int run(struct session *session)
{
    return session->invocation->given & OPTION(SWEEP)
               ? session_show_kind(session, NML_LATENCY_SWEEP, nml_measure_latency_sweep)
               : session_show_kind(session, NML_LATENCY_MATRIX, nml_measure_latency_matrix);
}

const struct command latency_command = {
    .name = "latency",
    .summary = "Measure memory latency between nodes, or at each cache level.",
    .examples = "  numalens latency\n"
                "  numalens latency --sweep --cpus 1\n"
                "  numalens latency --pattern random --pages small --format csv\n",
    .options = COMMON_OPTIONS | RUNNER_OPTIONS | OPTION(SWEEP) | OPTION(PATTERN),
    .has_measurements = true,
    .run = run,
};
