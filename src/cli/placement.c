#include "cli/placement.h"

#include <unistd.h>

#include "apply/host.h"
#include "base/units.h"
#include "cli/terminal.h"
#include "os/binding.h"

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

int placement_make(struct session *session, const struct nml_plan_request *request)
{
    const struct invocation *invocation = session->invocation;
    const struct nml_host_options options = {
        .pid = invocation->pid,
        .sample_load = invocation->given & OPTION(SAMPLE_LOAD),
        .ignore_holds = invocation->given & OPTION(INSTANCE),
    };
    struct nml_snapshot *snapshot = session->snapshot;
    int rc = 0;

    if (invocation->measurements_path) {
        rc = nml_adopt_measurements(snapshot, invocation->measurements_path, session->error);
    }
    if (rc == 0 && invocation->inputs.count == 0) {
        rc = nml_prepare_host(snapshot, request, &options, session->error);
    }
    rc = rc < 0 ? rc : nml_make_plan(snapshot, request, &snapshot->plan, session->error);
    if (rc == 0 && (invocation->given & OPTION(INSTANCE))) {
        keep_only(&snapshot->plan, (size_t)invocation->instance);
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
