#include "cli/placement.h"

#include <string.h>
#include <unistd.h>

#include "apply/bind.h"
#include "cli/terminal.h"
#include "view/plan.h"

static int place_self(struct session *session)
{
    const struct nml_plan_request request = placement_request(session->invocation);
    const int turn = placement_wait_turn(session);
    int rc = placement_make(session, &request);

    rc = rc < 0 ? rc
                : nml_bind_cpus(0, &session->snapshot->plan.instances.items->cpus, session->error);
    placement_end_turn(turn);
    return rc < 0 ? rc : nml_bind_memory(session->snapshot->plan.instances.items, session->error);
}

static int run(struct session *session)
{
    char **program = session->invocation->program;
    const int rc = place_self(session);
    const struct nml_instance *instance = session->snapshot->plan.instances.items;
    int code;

    if (rc < 0) {
        return rc;
    }
    if (rc > 0 && session->snapshot->machine.counts.nodes > 1) {
        terminal_say("warning: %s; pages will come from the node that runs each thread",
                     session->error->message);
    }
    if (session->page.style.verbose) {
        terminal_say("CPUs %s, memory %s: %s", nml_idset_phrase(&instance->cpus).text,
                     nml_memory_phrase(instance).text, instance->reason);
    }
    execvp(program[0], program);
    code = errno;
    nml_error_set(session->error, "cannot run %s: %s", nml_string_shell_word(program[0]).text,
                  strerror(code));
    terminal_say("%s", session->error->message);
    return code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

const struct command run_command = {
    .name = "run",
    .summary = "Start a program in the right L3 group, or next to its device.",
    .examples = "  numalens run --threads 3 -- ./pipeline\n"
                "  numalens run --near mlx5_0 -- ib_write_bw -a\n"
                "  numalens run --instances 8 --instance 3 -- redis-server shard3.conf\n",
    .options = PLACING_OPTIONS | OPTION(MEMORY) | OPTION(VERBOSE) | OPTION(HELP) | OPTION(VERSION),
    .operand = PROGRAM,
    .run = run,
};
