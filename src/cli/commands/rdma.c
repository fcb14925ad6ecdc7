#include "cli/placement.h"

#include "base/units.h"
#include "cli/terminal.h"
#include "workload/rdma.h"

#define MESSAGE_BYTES NML_MIB
#define TIMEOUT_NS (30 * NML_SECOND)

static void announce(void *context, const char *what, int runs, int total)
{
    const struct nml_rdma_request *request = context;

    (void)what;
    (void)total;
    if (runs == 0) {
        terminal_say("serving on TCP port %d, until Ctrl-C; on the other host: numalens rdma "
                     "DEVICE --peer THIS-HOST",
                     request->port);
    }
}

static int measure(struct session *session, struct nml_rdma_request *request)
{
    struct nml_observer observer = terminal_begin_measuring();
    int rc;

    if (session->invocation->given & OPTION(SERVE)) {
        observer.progress = announce;
        observer.context = request;
        rc = nml_serve_rdma(session->snapshot, request, &observer, session->error);
        return rc == -EINTR ? 0 : rc;
    }
    rc = nml_measure_rdma(session->snapshot, request, &session->invocation->request.cpu_nodes,
                          &observer, session->error);
    session->interrupted = terminal_end_measuring();
    session->fell_short = rc < 0 && rc != -EINTR && session->snapshot->measurements.count > 0;
    if (session->fell_short) {
        terminal_say("%s", session->error->message);
    }
    session_show_all(session);
    return rc == -EINTR || session->fell_short ? 0 : rc;
}

static int run(struct session *session)
{
    static const struct mode imported[] = {{0, NML_RDMA}};
    const struct invocation *invocation = session->invocation;
    struct nml_rdma_request request = invocation->rdma;
    struct nml_plan_request near = nml_plan_request_default();
    int rc;

    if (invocation->inputs.count > 0) {
        return session_show_mode(session, imported, NML_COUNT(imported));
    }
    request.message_bytes =
        invocation->request.size_bytes > 0 ? invocation->request.size_bytes : MESSAGE_BYTES;
    request.timeout_ns = invocation->timeout_ns > 0 ? invocation->timeout_ns : TIMEOUT_NS;
    near.near = request.device;
    rc = placement_prepare(session, &near);
    /* A name that leads nowhere gets a better message from the experiment. */
    return rc == -ENOMEM ? rc : measure(session, &request);
}

const struct command rdma_command = {
    .name = "rdma",
    .summary = TR_LATER("Measure an RDMA adapter's bandwidth from each node, with perftest."),
    .examples = "  numalens rdma mlx5_0                # both ends on this host\n"
                "  numalens rdma mlx5_0 --serve        # on db08, and then on this host:\n"
                "  numalens rdma mlx5_0 --peer db08\n",
    .options = COMMON_OPTIONS | RDMA_OPTIONS | OPTION(NODES) | OPTION(SIZE),
    .operand = DEVICE,
    .option_help =
        (const char *const[OPTION_COUNT]){
            [OPTION_NODES] = TR_LATER("measure only from these nodes"),
            [OPTION_SIZE] = TR_LATER("of a message (default: 1M)"),
            [OPTION_TIMEOUT] = TR_LATER("kill a run after this long (default: 30s)"),
        },
    .formats = MEASURED_FORMATS,
    .run = run,
};
