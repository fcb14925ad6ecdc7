#include "view/text/plan.h"

#include "cli/placing.h"
#include "cli/terminal.h"

struct options {
    enum nml_plan_syntax syntax;
    struct nml_place_request request;
};

static const struct options defaults;

static const struct option_spec options[] = {
    {"as", "SYNTAX", TR_LATER("print the plan for another tool"),
     OPTION_SYNTAX(options, syntax, nml_plan_syntax_names)},
    {0},
};

static const struct option_group group = {.options = options};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;

    return placing_check(invocation, &own->request, error);
}

static int run(struct session *session)
{
    const struct options *own = session->invocation->options;
    const enum nml_plan_syntax syntax = own->syntax;
    struct nml_place_request request = own->request;
    const bool has_no_policy =
        syntax == NML_AS_CPULIST || syntax == NML_AS_TASKSET || syntax == NML_AS_OMP ||
        (syntax == NML_AS_DOCKER && request.plan.memory_policy != NML_POLICY_BIND);
    struct nml_strings warnings = {0};
    int rc;

    request.offline = !session->live;
    request.warnings = &warnings;
    rc = nml_place_plan(session->snapshot, &request, session->error);
    placing_say_warnings(&warnings);
    if (rc < 0) {
        return rc;
    }
    if (has_no_policy && first_given(session->invocation, "memory memory-nodes")) {
        terminal_say("warning: %s cannot express that memory policy, so it is left out",
                     nml_names_get(&nml_plan_syntax_names, syntax));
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
    COMMAND_OPTIONS(defaults),
    .groups = {PLACING_OPTIONS(options, request, NULL),
               {.group = &group},
               INPUT_OPTIONS,
               OUTPUT_OPTIONS},
    .discovery = DISCOVER_CPUS,
    .contents = PLAIN_CONTENTS,
    .check = check,
    .run = run,
};
