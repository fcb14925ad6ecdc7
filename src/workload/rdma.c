#include "workload/rdma.h"

#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "base/units.h"
#include "import/import.h"
#include "model/host/topology.h"
#include "plan/candidates.h"

#define THIS_HOST "127.0.0.1"
#define GLANCE_NS (50 * NML_MS)
/* A peer's server needs a moment between two runs. */
#define CONNECT_PATIENCE_NS (10 * NML_SECOND)
#define RETRY_NS (300 * NML_MS)
#define LAST_PORT 65535

struct bench {
    struct nml_snapshot *snapshot;
    const struct nml_observer *observer;
    struct nml_error *error;
    struct nml_perftest perftest;
    /* Next to the adapter; without CPUs if its node is unknown. */
    struct nml_instance home;
    struct nml_perftest_end server;
    struct nml_perftest_end client;
    struct nml_measurement result;
};

static int check_device(const char *device, struct nml_error *error)
{
    struct nml_strings names = {0};
    struct nml_phrase list = {{0}};
    struct nml_root root;
    bool found;

    if (nml_root_open_live(&root) == 0) {
        nml_root_list(&root, "sys/class/infiniband", &names);
        nml_root_close(&root);
    }
    NML_FOR_EACH (name, names) {
        nml_phrase_append(&list, " ", *name);
    }
    found = nml_strings_contain(&names, device);
    nml_strings_release(&names);
    return found ? 0
                 : NML_FAIL(error, -EINVAL, "there is no RDMA device %s; %s%s",
                            nml_string_shell_word(device).text,
                            list.text[0] ? "there are: "
                                         : "this host has none, or its driver is not loaded",
                            list.text);
}

static int open_bench(struct bench *bench, const struct nml_rdma_request *request)
{
    struct nml_plan_request near = nml_plan_request_default();
    int rc = check_device(request->device, bench->error);

    nml_record_init(&nml_measurement_schema, &bench->result);
    near.near = request->device;
    rc = rc < 0 ? rc : nml_perftest_open(&bench->perftest, request, bench->error);
    if (rc == 0 && nml_plan_one(bench->snapshot, &near, &bench->home, bench->error) < 0) {
        rc = nml_snapshot_warn(bench->snapshot,
                               "the node of %s is unknown, so no server is bound to it",
                               request->device);
    }
    return rc;
}

static int blame(struct bench *bench, const char *end, int rc)
{
    const struct nml_rdma_request *request = &bench->perftest.request;

    if (rc == -ETIME) {
        nml_error_set(
            bench->error,
            "it had not ended after %s, and was killed; is the port up? --timeout allows more",
            nml_duration_phrase(request->timeout_ns).text);
    }
    return rc == 0 || rc == -EINTR
               ? rc
               : NML_FAIL(bench->error, -EIO, "the %s of %s failed: %s", end,
                          nml_perftest_program(request->test), bench->error->message);
}

/* Until it listens or, given false, until a client has come. -ECHILD if it ends first. */
static int await_port(struct bench *bench, bool listening, int64_t deadline_ns)
{
    while (nml_port_is_taken(bench->perftest.request.port) != listening) {
        const int rc =
            nml_child_wait(&bench->server.child, nml_now_ns() + GLANCE_NS, bench->observer->stop);

        if (rc != -ETIME || nml_now_ns() > deadline_ns) {
            return rc == 0 ? -ECHILD : rc;
        }
    }
    return 0;
}

static int start_server(struct bench *bench)
{
    const bool has_home = !nml_idset_is_empty(&bench->home.cpus);
    int rc = nml_perftest_start(&bench->perftest, NULL, has_home ? &bench->home : NULL,
                                &bench->server, bench->error);

    rc = rc < 0 ? rc : await_port(bench, true, nml_now_ns() + bench->perftest.request.timeout_ns);
    /* It may also have served a waiting client before we looked. */
    return blame(bench, "server",
                 rc == -ECHILD ? nml_child_judge(&bench->server.child, bench->error) : rc);
}

static int run_client(struct bench *bench, const struct nml_instance *place)
{
    const struct nml_rdma_request *request = &bench->perftest.request;
    const int64_t give_up_ns = nml_now_ns() + NML_MIN(CONNECT_PATIENCE_NS, request->timeout_ns);
    bool unanswered;
    int rc;

    do {
        nml_perftest_close(&bench->client);
        rc = nml_perftest_start(&bench->perftest, request->peer ? request->peer : THIS_HOST, place,
                                &bench->client, bench->error);
        rc = rc < 0 ? rc
                    : nml_child_wait(&bench->client.child, nml_now_ns() + request->timeout_ns,
                                     bench->observer->stop);
        unanswered = rc == 0 && request->peer &&
                     strstr(nml_text_string(&bench->client.output), "Couldn't connect to");
        nml_sleep_ns(unanswered ? RETRY_NS : 0);
    } while (unanswered && nml_now_ns() < give_up_ns);
    if (unanswered) {
        return NML_FAIL(
            bench->error, -EIO,
            "nothing answers on port %d of %s; run this there first: numalens rdma DEVICE --serve",
            request->port, nml_string_shell_word(request->peer).text);
    }
    return blame(bench, "client",
                 rc < 0 ? rc : nml_child_judge(&bench->client.child, bench->error));
}

static int add_point(struct bench *bench, struct nml_measurement *run, int node,
                     const struct nml_instance *place)
{
    struct nml_conditions *conditions = &bench->result.conditions;
    struct nml_point *point = NML_LIST_ADD(&bench->result.points);

    if (!point) {
        return -ENOMEM;
    }
    *point = run->points.items[--run->points.count];
    point->value = nml_round_figure(point->value);
    point->cpu_node = node;
    point->memory_node = nml_idset_first(&place->memory_nodes);
    conditions->loopback = bench->perftest.request.peer ? run->conditions.loopback : NML_YES;
    conditions->bidirectional = NML_NO;
    if (nml_string_set(&conditions->link_layer, run->conditions.link_layer) < 0) {
        return -ENOMEM;
    }
    return nml_point_set_cpus(point, &place->cpus);
}

static int read_output(struct bench *bench, int node, const struct nml_instance *place)
{
    struct nml_snapshot *run = nml_snapshot_new();
    struct nml_strings notes = {0};
    int rc = run ? nml_import(&bench->client.output, run, &notes, bench->error) : -ENOMEM;

    if (rc == 0 && run->measurements.count > 0 && run->measurements.items->points.count > 0) {
        rc = add_point(bench, run->measurements.items, node, place);
    } else if (rc != -ENOMEM) {
        nml_error_set(bench->error,
                      "it moved nothing, or its output is not understood; it ended with: %s",
                      bench->client.child.last_words.text);
        rc = blame(bench, "client", -EIO);
    }
    nml_strings_release(&notes);
    nml_snapshot_free(run);
    return rc;
}

static int measure_node(struct bench *bench, int node)
{
    struct nml_rdma_request *request = &bench->perftest.request;
    struct nml_plan_request there = nml_plan_request_default();
    struct nml_instance place;
    int rc;

    there.nodes = nml_idset_of(node);
    rc = nml_plan_one(bench->snapshot, &there, &place, bench->error);
    if (rc == 0 && !request->peer) {
        /* Or our client would use up someone else's server. */
        while (request->port < LAST_PORT && nml_port_is_taken(request->port)) {
            request->port++;
        }
        rc = start_server(bench);
    }
    rc = rc < 0 ? rc : run_client(bench, &place);
    rc = rc < 0 ? rc : read_output(bench, node, &place);
    nml_perftest_close(&bench->client);
    nml_perftest_close(&bench->server);
    return rc;
}

int nml_measure_rdma(struct nml_snapshot *snapshot, const struct nml_rdma_request *request,
                     const struct nml_idset *nodes, const struct nml_observer *observer,
                     struct nml_error *error)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset rows =
        nodes->unknown ? nml_nodes_of_cpus(machine, &machine->allowed.cpus) : *nodes;
    struct bench bench = {.snapshot = snapshot, .observer = observer, .error = error};
    int rc = open_bench(&bench, request);

    NML_FOR_EACH_ID (node, &rows) {
        if (rc == 0) {
            nml_observe(observer, "rdma", (int)bench.result.points.count, nml_idset_count(&rows));
            rc = measure_node(&bench, node);
        }
    }
    bench.result.kind = NML_RDMA;
    bench.result.incomplete = rc < 0;
    if (bench.result.points.count > 0 &&
        (nml_string_set(&bench.result.source, "perftest") < 0 ||
         nml_snapshot_add_own_measurement(snapshot, &bench.result) < 0)) {
        rc = -ENOMEM;
    }
    nml_record_release(&nml_measurement_schema, &bench.result);
    return rc;
}

int nml_serve_rdma(struct nml_snapshot *snapshot, const struct nml_rdma_request *request,
                   const struct nml_observer *observer, struct nml_error *error)
{
    struct bench bench = {.snapshot = snapshot, .observer = observer, .error = error};
    int rc = open_bench(&bench, request);

    if (rc == 0 && nml_port_is_taken(request->port)) {
        rc = NML_FAIL(error, -EADDRINUSE, "TCP port %d is taken; give another --port at both ends",
                      request->port);
    }
    for (int runs = 0; rc == 0 && (rc = start_server(&bench)) == 0; runs++) {
        nml_observe(observer, "waiting", runs, NML_UNKNOWN);
        rc = await_port(&bench, false, INT64_MAX);
        /* A run that fails or hangs is the client's to report. */
        rc = rc < 0 ? rc
                    : nml_child_wait(&bench.server.child, nml_now_ns() + request->timeout_ns,
                                     observer->stop);
        rc = rc == -EINTR ? rc : 0;
        nml_perftest_close(&bench.server);
    }
    nml_perftest_close(&bench.server);
    return rc;
}
