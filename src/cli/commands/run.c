#include "cli/placement.h"

#include <unistd.h>

static int run(struct session *session)
{
    char **program = session->invocation->program;
    const int rc = placement_bind_self(session);

    if (rc < 0) {
        return rc;
    }
    execvp(program[0], program);
    return placement_refuse_program(session, errno);
}

const struct command run_command = {
    .name = "run",
    .summary = TR_LATER("Start a program in the right L3 group, or next to its device."),
    .examples = "  numalens run --threads 3 -- ./pipeline\n"
                "  numalens run --near mlx5_0 -- ib_write_bw -a\n"
                "  numalens run --instances 8 --instance 3 -- redis-server shard3.conf\n",
    .options = PLACING_OPTIONS | OPTION(MEMORY) | OPTION(VERBOSE) | OPTION(HELP) | OPTION(VERSION),
    .operand = PROGRAM,
    .passes_status = true,
    .run = run,
};
