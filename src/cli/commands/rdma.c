#include "workload/rdma.h"

#include "base/units.h"
#include "cli/measuring.h"
#include "cli/terminal.h"
#include "place/place.h"

struct options {
    struct nml_rdma_request request;
    struct nml_idset nodes;
    bool serve;
};

static const struct options defaults = {
    .request = {.test = NML_RDMA_WRITE,
                .message_bytes = NML_MIB,
                .port = NML_PERFTEST_PORT,
                .timeout_ns = 30 * NML_SECOND},
    .nodes.unknown = true,
};

static const struct option_spec options[] = {
    {"test", "NAME", TR_LATER("the RDMA operation: write (default), read or send"),
     OPTION_ENUM(options, request.test, nml_rdma_test_names), .measures = true},
    {"serve", NULL,
     TR_LATER("wait for another host's --peer, until Ctrl-C; give both the same --test and --size"),
     OPTION_FLAG(options, serve), .measures = true},
    {"peer", "HOST", TR_LATER("the host that runs --serve (default: run both ends on this host)"),
     OPTION_HOST(options, request.peer), .measures = true},
    {"port", "N", TR_LATER("the TCP port on which the two ends connect (default: 18515)"),
     OPTION_INT(options, request.port, 1, UINT16_MAX), .measures = true},
    {"timeout", "TIME", TR_LATER("kill a run after this long (default: 30s)"),
     OPTION_TIME(options, request.timeout_ns), .measures = true},
    {"nodes", "LIST", TR_LATER("measure only from these nodes"), OPTION_IDSET(options, nodes),
     .measures = true},
    {"size", "SIZE", TR_LATER("the message size (default: 1M)"),
     OPTION_SIZE(options, request.message_bytes), .measures = true},
    {0},
};

static const struct option_conflict conflicts[] = {
    {"serve", "peer nodes output json format", "the other end does the measuring"},
    {0},
};

static const struct option_group group = {.options = options, .conflicts = conflicts};

static int check(const struct invocation *invocation, struct nml_error *error)
{
    return !invocation->operands.count == !invocation->common.from.count
               ? NML_FAIL(error, -EINVAL, "rdma needs either a device, such as mlx5_0, or --from")
               : 0;
}

static void announce(void *context, const char *what, int runs, int total)
{
    const struct nml_rdma_request *request = context;

    (void)what;
    (void)total;
    if (runs == 0) {
        terminal_say("serving on TCP port %d, until Ctrl-C; on the other host, run: numalens rdma "
                     "DEVICE --peer THIS-HOST",
                     request->port);
    }
}

static int measure(struct session *session, struct options *own)
{
    struct nml_observer observer = terminal_begin_measuring();
    int rc;

    if (own->serve) {
        observer.progress = announce;
        observer.context = &own->request;
        rc = nml_serve_rdma(session->snapshot, &own->request, &observer, session->error);
        return rc == -EINTR ? 0 : rc;
    }
    rc = nml_measure_rdma(session->snapshot, &own->request, &own->nodes, &observer, session->error);
    session->interrupted = terminal_end_measuring();
    session->failed_partly = rc < 0 && rc != -EINTR && session->snapshot->measurements.count > 0;
    if (session->failed_partly) {
        terminal_say("%s", session->error->message);
    }
    session_show_all(session);
    return rc == -EINTR || session->failed_partly ? 0 : rc;
}

static int run(struct session *session)
{
    static const enum nml_measurement_kind kinds[] = {NML_RDMA, 0};
    struct options own = *(const struct options *)session->invocation->options;
    struct nml_place_request near = nml_place_request_default();

    if (!session->live) {
        return session_show_selection(session, NULL, &(struct selection){.kinds = kinds});
    }
    own.request.device = session->invocation->operands.items[0];
    near.plan.near = nml_near_one(own.request.device);
    /* For an unknown device, the measurement has the better message. */
    return nml_place_prepare(session->snapshot, &near, session->error) == -ENOMEM
               ? -ENOMEM
               : measure(session, &own);
}

const struct command rdma_command = {
    .name = "rdma",
    .summary = TR_LATER("Measure an RDMA adapter's bandwidth from each node, with perftest."),
    .examples = "  numalens rdma mlx5_0                # both ends on this host\n"
                "  numalens rdma mlx5_0 --serve        # on db08, and then on this host:\n"
                "  numalens rdma mlx5_0 --peer db08\n",
    COMMAND_OPTIONS(defaults),
    .groups = {{.group = &group}, INPUT_OPTIONS, OUTPUT_OPTIONS},
    .operands = {.kind = OPERAND_NAME, .usage = "DEVICE"},
    .discovery = DISCOVER_ALL,
    .contents = MEASURED_CONTENTS | NML_CONTENT_METRICS,
    .check = check,
    .shows_each_machine = true,
    .run = run,
};
