#include "workload/rdma.h"

#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "base/units.h"
#include "import/import.h"
#include "measure/experiments.h"
#include "model/host/topology.h"
#include "plan/candidates.h"

#define THIS_HOST "127.0.0.1"
#define POLL_NS (50 * NML_MS)
/* A peer's server needs a moment between two runs. */
#define CONNECT_TIMEOUT_NS (10 * NML_SECOND)
#define RETRY_NS (300 * NML_MS)
#define LAST_PORT 65535
/* perftest prints a bandwidth of 0 if it was interrupted while it calibrated its clock. */
#define MOST_TRIES 3

struct session {
    struct nml_snapshot *snapshot;
    const struct nml_observer *observer;
    struct nml_error *error;
    struct nml_perftest perftest;
    /* Where the server runs: the adapter's node. It has no CPUs if that node is unknown. */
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
        nml_phrase_append(&list, ", ", *name);
    }
    found = nml_strings_contain(&names, device);
    nml_strings_release(&names);
    if (found) {
        return 0;
    }
    return list.text[0] ? NML_FAIL(error, -EINVAL, "there is no RDMA device %s; this host has %s",
                                   nml_string_shell_word(device).text, list.text)
                        : NML_FAIL(error, -EINVAL,
                                   "there is no RDMA device %s; this host has no RDMA adapter, or "
                                   "its driver is not loaded",
                                   nml_string_shell_word(device).text);
}

static int prepare(struct session *session, const struct nml_rdma_request *request)
{
    struct nml_plan_request near = nml_plan_request_default();
    int rc = check_device(request->device, session->error);

    nml_record_init(&nml_measurement_schema, &session->result);
    near.near = nml_near_one(request->device);
    rc = rc < 0 ? rc : nml_perftest_open(&session->perftest, request, session->error);
    if (rc == 0 && nml_plan_one(session->snapshot, &near, &session->home, session->error) < 0) {
        rc = nml_snapshot_warn(
            session->snapshot,
            "the NUMA node of %s is unknown, so the perftest server is not bound to any node",
            request->device);
    }
    return rc;
}

static int report_failure(struct session *session, const char *end, int rc)
{
    const struct nml_rdma_request *request = &session->perftest.request;

    if (rc == -ETIME) {
        nml_error_set(session->error,
                      "it did not finish within %s and was killed; check that the adapter's port "
                      "is up, or give a longer --timeout",
                      nml_duration_phrase(request->timeout_ns).text);
    }
    return rc == 0 || rc == -EINTR
               ? rc
               : NML_FAIL(session->error, -EIO, "the %s %s failed: %s",
                          nml_perftest_program(request->test), end, session->error->message);
}

/*
 * Waits until the server listens or, given false, until a client has connected. -ECHILD if the
 * server exits first.
 */
static int await_port(struct session *session, bool listening, int64_t deadline_ns)
{
    while (nml_port_is_taken(session->perftest.request.port) != listening) {
        const int rc =
            nml_child_wait(&session->server.child, nml_now_ns() + POLL_NS, session->observer->stop);

        if (rc != -ETIME || nml_now_ns() > deadline_ns) {
            return rc == 0 ? -ECHILD : rc;
        }
    }
    return 0;
}

static int start_server(struct session *session)
{
    const bool has_home = !nml_idset_is_empty(&session->home.cpus);
    int rc = nml_perftest_start(&session->perftest, NULL, has_home ? &session->home : NULL,
                                &session->server, session->error);

    rc = rc < 0 ? rc
                : await_port(session, true, nml_now_ns() + session->perftest.request.timeout_ns);
    /* A server that has already exited may have served a waiting client, which is no failure. */
    return report_failure(session, "server",
                          rc == -ECHILD ? nml_child_judge(&session->server.child, session->error)
                                        : rc);
}

static int run_client(struct session *session, const struct nml_instance *place)
{
    const struct nml_rdma_request *request = &session->perftest.request;
    const int64_t give_up_ns = nml_now_ns() + NML_MIN(CONNECT_TIMEOUT_NS, request->timeout_ns);
    bool unanswered;
    int rc;

    do {
        nml_perftest_close(&session->client);
        rc = nml_perftest_start(&session->perftest, request->peer ? request->peer : THIS_HOST,
                                place, &session->client, session->error);
        rc = rc < 0 ? rc
                    : nml_child_wait(&session->client.child, nml_now_ns() + request->timeout_ns,
                                     session->observer->stop);
        unanswered = rc == 0 && request->peer &&
                     strstr(nml_text_string(&session->client.output), "Couldn't connect to");
        nml_sleep_ns(unanswered ? RETRY_NS : 0);
    } while (unanswered && nml_now_ns() < give_up_ns);
    if (unanswered) {
        return NML_FAIL(session->error, -EIO,
                        "nothing answers on port %d of %s; start the server on that host first: "
                        "numalens rdma DEVICE --serve",
                        request->port, nml_string_shell_word(request->peer).text);
    }
    return report_failure(session, "client",
                          rc < 0 ? rc : nml_child_judge(&session->client.child, session->error));
}

static int add_point(struct session *session, struct nml_measurement *run, int node,
                     const struct nml_instance *place)
{
    struct nml_conditions *conditions = &session->result.conditions;
    struct nml_point *point = NML_LIST_ADD(&session->result.points);

    if (!point) {
        return -ENOMEM;
    }
    *point = run->points.items[--run->points.count];
    point->value = nml_round_figure(point->value);
    point->cpu_node = node;
    point->memory_node = nml_idset_first(&place->memory_nodes);
    conditions->loopback = session->perftest.request.peer ? run->conditions.loopback : NML_YES;
    conditions->bidirectional = NML_NO;
    if (nml_string_set(&conditions->link_layer, run->conditions.link_layer) < 0) {
        return -ENOMEM;
    }
    return nml_point_set_cpus(point, &place->cpus);
}

static int read_output(struct session *session, int node, const struct nml_instance *place)
{
    struct nml_snapshot *run = nml_snapshot_new();
    struct nml_strings notes = {0};
    int rc = run ? nml_import(&session->client.output, run, &notes, session->error) : -ENOMEM;

    if (rc == 0 && run->measurements.count > 0 && run->measurements.items->points.count > 0) {
        rc = add_point(session, run->measurements.items, node, place);
    } else if (rc != -ENOMEM) {
        nml_error_set(
            session->error,
            "it transferred no data, or numalens cannot read its output; its last line was: %s",
            session->client.child.last_words.text);
        report_failure(session, "client", -EIO);
        rc = -ENODATA;
    }
    nml_strings_release(&notes);
    nml_snapshot_free(run);
    return rc;
}

static int try_node(struct session *session, int node)
{
    struct nml_rdma_request *request = &session->perftest.request;
    struct nml_plan_request there = nml_plan_request_default();
    struct nml_instance place;
    int rc;

    there.nodes = nml_idset_of(node);
    rc = nml_plan_one(session->snapshot, &there, &place, session->error);
    if (rc == 0 && !request->peer) {
        /* Find a free port, or our client would connect to someone else's server. */
        while (request->port < LAST_PORT && nml_port_is_taken(request->port)) {
            request->port++;
        }
        rc = start_server(session);
    }
    rc = rc < 0 ? rc : run_client(session, &place);
    rc = rc < 0 ? rc : read_output(session, node, &place);
    nml_perftest_close(&session->client);
    nml_perftest_close(&session->server);
    return rc;
}

static int measure_node(struct session *session, int node)
{
    int rc = -ENODATA;

    for (int i = 0; rc == -ENODATA && i < MOST_TRIES; i++) {
        rc = try_node(session, node);
    }
    return rc == -ENODATA ? -EIO : rc;
}

int nml_measure_rdma(struct nml_snapshot *snapshot, const struct nml_rdma_request *request,
                     const struct nml_idset *nodes, const struct nml_observer *observer,
                     struct nml_error *error)
{
    const struct nml_machine *machine = &snapshot->machine;
    const struct nml_idset rows =
        nodes->unknown ? nml_nodes_of_cpus(machine, &machine->allowed.cpus) : *nodes;
    struct session session = {.snapshot = snapshot, .observer = observer, .error = error};
    int rc = prepare(&session, request);

    NML_FOR_EACH_ID (node, &rows) {
        if (rc == 0) {
            nml_observe(observer, nml_experiment_title(NML_RDMA), (int)session.result.points.count,
                        nml_idset_count(&rows));
            rc = measure_node(&session, node);
        }
    }
    session.result.kind = NML_RDMA;
    session.result.incomplete = rc < 0;
    if (session.result.points.count > 0 &&
        (nml_string_set(&session.result.source, "perftest") < 0 ||
         nml_snapshot_add_own_measurement(snapshot, &session.result) < 0)) {
        rc = -ENOMEM;
    }
    nml_record_release(&nml_measurement_schema, &session.result);
    return rc;
}

int nml_serve_rdma(struct nml_snapshot *snapshot, const struct nml_rdma_request *request,
                   const struct nml_observer *observer, struct nml_error *error)
{
    struct session session = {.snapshot = snapshot, .observer = observer, .error = error};
    int rc = prepare(&session, request);

    if (rc == 0 && nml_port_is_taken(request->port)) {
        rc = NML_FAIL(error, -EADDRINUSE,
                      "TCP port %d is in use; give another --port on both hosts", request->port);
    }
    for (int runs = 0; rc == 0 && (rc = start_server(&session)) == 0; runs++) {
        nml_observe(observer, "waiting", runs, NML_UNKNOWN);
        rc = await_port(&session, false, INT64_MAX);
        /* The client reports a run that fails or hangs; the server just continues. */
        rc = rc < 0 ? rc
                    : nml_child_wait(&session.server.child, nml_now_ns() + request->timeout_ns,
                                     observer->stop);
        rc = rc == -EINTR ? rc : 0;
        nml_perftest_close(&session.server);
    }
    nml_perftest_close(&session.server);
    return rc;
}
