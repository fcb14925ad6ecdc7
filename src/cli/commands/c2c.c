#include <string.h>

#include "cli/measuring.h"
#include "diagnose/diagnose.h"

struct options {
    struct nml_request request;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"all", NULL, TR_LATER("measure every pair of CPUs, instead of a sample"),
     OPTION_FLAG(options, request.all_pairs), .measures = true},
    {0},
};

static const struct option_group group = {.options = options};

static int run(struct session *session)
{
    static const enum nml_measurement_kind kinds[] = {NML_C2C, NML_CACHE_TRANSFER, 0};
    const struct options *own = session->invocation->options;
    int rc = session_show_selection(session, &own->request, &(struct selection){.kinds = kinds});

    rc = rc < 0 ? rc : nml_diagnose(session->snapshot);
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
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group},
               MEASURING_OPTIONS(options, request,
                                 "cpus nodes cpu-nodes memory-nodes budget force"),
               INPUT_OPTIONS,
               OUTPUT_OPTIONS},
    .discovery = DISCOVER_ALL,
    .contents = MEASURED_CONTENTS,
    .shows_each_machine = true,
    .run = run,
};
