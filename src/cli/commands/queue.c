#include "cli/session.h"

static int run(struct session *session)
{
    static const struct mode modes[] = {{0, NML_QUEUE}};
    const struct nml_queue_request *request = &session->invocation->request.queue;

    if (request->model == NML_ROUTE_WORKER && request->stages > 2) {
        return NML_FAIL(session->error, -EINVAL,
                        "route-worker has two stages; leave out --model or --stages");
    }
    return session_show_mode(session, modes, NML_COUNT(modes));
}

const struct command queue_command = {
    .name = "queue",
    .summary =
        TR_LATER("Measure threads that are joined by queues, at each distance between them."),
    .examples = "  numalens queue\n"
                "  numalens queue --model pipeline --ring classic --items 100000000\n"
                "  numalens queue --chain 4,8,12 --work 50\n",
    .options = COMMON_OPTIONS | QUEUE_OPTIONS | OPTION(CPUS) | OPTION(NODES) | OPTION(BUDGET),
    .formats = MEASURED_FORMATS,
    .run = run,
};
