#include "cli/placement.h"

#include "cli/terminal.h"
#include "view/text/plan.h"

static int run(struct session *session)
{
    const struct nml_plan_request request = placement_request(session->invocation);
    const enum nml_plan_syntax syntax = session->invocation->syntax;
    const bool has_no_policy =
        syntax == NML_AS_CPULIST || syntax == NML_AS_TASKSET || syntax == NML_AS_OMP ||
        (syntax == NML_AS_DOCKER && request.memory_policy != NML_POLICY_BIND);
    const int rc = placement_make(session, &request);

    if (rc < 0) {
        return rc;
    }
    if (has_no_policy && (session->invocation->given & (OPTION(MEMORY) | OPTION(MEMORY_NODES)))) {
        terminal_say("warning: %s cannot express that memory policy, so it is left out",
                     session->invocation->syntax_name);
    }
    nml_view_plan(&session->page, session->snapshot, syntax);
    return 0;
}

const struct command plan_command = {
    .name = "plan",
    .summary = TR_LATER("Choose CPUs and memory for a program, and say why."),
    .examples = "  numalens plan --threads 3 --near mlx5_0\n"
                "  numalens plan --instances 8 --threads 2 --as systemd\n"
                "  numalens plan --from db07.json --threads 16 --goal bandwidth --as numactl\n",
    .options = COMMON_OPTIONS | PLACING_OPTIONS | OPTION(MEMORY) | OPTION(AS),
    .syntaxes = &nml_plan_syntax_names,
    .run = run,
};
