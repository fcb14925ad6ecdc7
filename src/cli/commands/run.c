#include <unistd.h>

#include "cli/placing.h"

struct options {
    struct nml_place_request request;
};

static const struct options defaults;

static int check(const struct invocation *invocation, struct nml_error *error)
{
    const struct options *own = invocation->options;

    return placing_check(invocation, &own->request, error);
}

static int run(struct session *session)
{
    const struct options *own = session->invocation->options;
    char **program = session->invocation->program;
    const int rc = placing_bind_self(session, &own->request);

    if (rc < 0) {
        return rc;
    }
    execvp(program[0], program);
    return placing_exec_failed(session, errno);
}

const struct command run_command = {
    .name = "run",
    .summary = TR_LATER("Start a program in the right L3 group, or next to its device."),
    .examples = "  numalens run --threads 3 -- ./pipeline\n"
                "  numalens run --near mlx5_0 -- ib_write_bw -a\n"
                "  numalens run --instances 8 --instance 3 -- redis-server shard3.conf\n"
                "  mpirun -n 8 numalens run --per gpu --instance auto -- ./train\n",
    COMMAND_OPTIONS(defaults),
    .groups = {PLACING_OPTIONS(options, request, NULL), SOME_OUTPUT_OPTIONS("verbose")},
    .option_help =
        (const struct option_help[]){{"verbose", TR_LATER("say where the program is placed")}, {0}},
    .operands = {.kind = OPERAND_PROGRAM,
                 .usage = PROGRAM_USAGE,
                 .required = "a program, after --"},
    .discovery = DISCOVER_CPUS,
    .contents = NML_CONTENT_TEXT,
    .passes_status = true,
    .check = check,
    .run = run,
};
