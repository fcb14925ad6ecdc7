#include "cli/session.h"

static int run(struct session *session)
{
    nml_view_heading(&session->page, &session->snapshot->machine);
    nml_view_machine(&session->page, &session->snapshot->machine);
    return 0;
}

const struct command topo_command = {
    .name = "topo",
    .summary = TR_LATER("Show the sockets, nodes, L3 groups, cores, DIMMs and devices."),
    .examples = "  numalens topo\n"
                "  numalens topo --from server.xml --verbose\n",
    .groups = {INPUT_OPTIONS, OUTPUT_OPTIONS},
    .option_help =
        (const struct option_help[]){{"verbose", TR_LATER("show every node, core, DIMM and link")},
                                     {0}},
    .discovery = DISCOVER_ALL,
    .contents = PLAIN_CONTENTS | NML_CONTENT_METRICS,
    .shows_each_machine = true,
    .run = run,
};
