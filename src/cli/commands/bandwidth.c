#include "cli/session.h"

static int run(struct session *session)
{
    static const struct mode modes[] = {
        {0, NML_BANDWIDTH_MATRIX},
        {OPTION(SWEEP), NML_BANDWIDTH_SWEEP},
        {OPTION(MIX), NML_BANDWIDTH_MIX},
        {OPTION(SCALING), NML_BANDWIDTH_SCALING},
        {0, NML_RDMA},
    };

    return session_show_mode(session, modes, NML_COUNT(modes));
}

const struct command bandwidth_command = {
    .name = "bandwidth",
    .summary =
        TR_LATER("Measure memory bandwidth between nodes, by cache level, by mix or by threads."),
    .examples = "  numalens bandwidth\n"
                "  numalens bandwidth --traffic triad --threads 1 --nodes 0\n"
                "  numalens bandwidth --scaling\n",
    .options = COMMON_OPTIONS | RUNNER_OPTIONS | OPTION(SWEEP) | OPTION(MIX) | OPTION(SCALING) |
               OPTION(TRAFFIC) | OPTION(THREADS),
    .formats = MEASURED_FORMATS,
    .run = run,
};
