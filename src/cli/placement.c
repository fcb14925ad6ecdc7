#include "cli/placement.h"

#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/terminal.h"
#include "os/binding.h"
#include "place/bind.h"
#include "place/host.h"
#include "view/text/plan.h"

/* Anyone can take the lock, so nobody may block a launch with it. */
#define LONGEST_WAIT_NS (5 * NML_SECOND)

struct nml_plan_request placement_request(const struct invocation *invocation)
{
    struct nml_plan_request request = invocation->placement;

    request.threads = invocation->request.threads;
    request.smt = invocation->given & OPTION(SMT);
    request.cpus = invocation->request.cpus;
    request.nodes = invocation->request.cpu_nodes;
    if (invocation->given & OPTION(MEMORY_NODES)) {
        request.memory_nodes = invocation->request.memory_nodes;
    }
    return request;
}

static void keep_only(struct nml_plan *plan, size_t index)
{
    const struct nml_instance kept = plan->instances.items[index];

    plan->instances.items[index] = plan->instances.items[0];
    plan->instances.items[0] = kept;
    while (plan->instances.count > 1) {
        nml_record_release(&nml_instance_schema, &plan->instances.items[--plan->instances.count]);
    }
}

int placement_prepare(struct session *session, const struct nml_plan_request *request)
{
    const struct invocation *invocation = session->invocation;
    const struct nml_host_options options = {
        .pid = invocation->pid,
        .sample_load = invocation->given & OPTION(SAMPLE_LOAD),
        .ignore_pinned_cpus = invocation->given & OPTION(INSTANCE),
    };
    int rc = 0;

    if (invocation->measurements_path) {
        rc = nml_adopt_measurements(session->snapshot, invocation->measurements_path,
                                    session->error);
    }
    return rc < 0 || invocation->inputs.count > 0
               ? rc
               : nml_prepare_host(session->snapshot, request, &options, session->error);
}

int placement_make(struct session *session, const struct nml_plan_request *request)
{
    struct nml_snapshot *snapshot = session->snapshot;
    int rc = placement_prepare(session, request);

    rc = rc < 0 ? rc : nml_make_plan(snapshot, request, &snapshot->plan, session->error);
    if (rc == 0 && (session->invocation->given & OPTION(INSTANCE))) {
        keep_only(&snapshot->plan, (size_t)session->invocation->instance);
    }
    return rc;
}

int placement_wait_turn(const struct session *session)
{
    const int turn = session->invocation->given & (OPTION(INSTANCE) | OPTION(DRY_RUN))
                         ? NML_UNKNOWN
                         : nml_launch_lock(LONGEST_WAIT_NS);

    if (turn == -ETIMEDOUT) {
        terminal_say(
            "warning: another launch is taking too long, so the two may choose the same CPUs");
    }
    return turn;
}

void placement_end_turn(int turn)
{
    if (turn >= 0) {
        close(turn);
    }
}

int placement_bind_self(struct session *session)
{
    const struct nml_plan_request request = placement_request(session->invocation);
    const int turn = placement_wait_turn(session);
    int rc = placement_make(session, &request);
    const struct nml_instance *instance = session->snapshot->plan.instances.items;

    rc = rc < 0 ? rc : nml_bind_cpus(0, &instance->cpus, session->error);
    placement_end_turn(turn);
    rc = rc < 0 ? rc : nml_bind_memory(instance, session->error);
    if (rc > 0 && session->snapshot->machine.counts.nodes > 1) {
        terminal_say("warning: %s; pages will come from the node that runs each thread",
                     session->error->message);
    }
    if (rc >= 0 && session->page.style.verbose) {
        terminal_say("CPUs %s, memory %s: %s", nml_idset_phrase(&instance->cpus).text,
                     nml_memory_phrase(instance).text, instance->reason);
    }
    return NML_MIN(rc, 0);
}

int placement_refuse_program(struct session *session, int code)
{
    nml_error_set(session->error, "cannot run %s: %s",
                  nml_string_shell_word(session->invocation->program[0]).text, strerror(code));
    terminal_say("%s", session->error->message);
    return code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}
