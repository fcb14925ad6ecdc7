#include "cli/session.h"

static int run(struct session *session)
{
    static const struct mode modes[] = {
        {0, NML_LATENCY_MATRIX},
        {OPTION(SWEEP), NML_LATENCY_SWEEP},
        {OPTION(BY_CPU), NML_LATENCY_BY_CPU},
        {OPTION(DISTRIBUTION), NML_LATENCY_DISTRIBUTION},
        {OPTION(LOADED), NML_LOADED_LATENCY},
    };

    return session_show_mode(session, modes, NML_COUNT(modes));
}

const struct command latency_command = {
    .name = "latency",
    .summary =
        TR_LATER("Measure memory latency between nodes, by cache level, by CPU or under load."),
    .examples = "  numalens latency\n"
                "  numalens latency --sweep --cpus 1\n"
                "  numalens latency --pattern random --pages small --format csv\n",
    .options = COMMON_OPTIONS | RUNNER_OPTIONS | OPTION(SWEEP) | OPTION(BY_CPU) |
               OPTION(DISTRIBUTION) | OPTION(LOADED) | OPTION(PATTERN),
    .formats = MEASURED_FORMATS,
    .run = run,
};
