#include "cli/session.h"

#include <string.h>

#include "diagnose/diagnose.h"

static int run(struct session *session)
{
    static const struct mode modes[] = {{0, NML_C2C}, {0, NML_CACHE_TRANSFER}};
    int rc = session_show_mode(session, modes, NML_COUNT(modes));

    if (rc == 0) {
        rc = nml_diagnose(session->snapshot);
    }
    NML_FOR_EACH (finding, session->snapshot->findings) {
        if (rc == 0 && strcmp(finding->id, "topology-contradicted") == 0) {
            nml_view_finding(&session->page, finding);
        }
    }
    return rc;
}

const struct command c2c_command = {
    .name = "c2c",
    .summary = TR_LATER("Measure latency between cores, and check the L3 groups against it."),
    .examples = "  numalens c2c\n"
                "  numalens c2c --all --cpus 0-31\n",
    .options = COMMON_OPTIONS | OPTION(CPUS) | OPTION(NODES) | OPTION(CPU_NODES) |
               OPTION(MEMORY_NODES) | OPTION(BUDGET) | OPTION(FORCE) | OPTION(ALL),
    .formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
    .run = run,
};
