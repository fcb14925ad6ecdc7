/* One end of ib_write_bw, ib_read_bw or ib_send_bw, as a child. */
#pragma once

#include "model/plan.h"
#include "model/snapshot.h"
#include "os/spawn/child.h"

#define NML_PERFTEST_PORT 18515

struct nml_rdma_request {
    const char *device;
    enum nml_rdma_test test;
    int64_t message_bytes;
    /* The host that runs the server; NULL for this host. */
    const char *peer;
    /* The TCP port that the client connects to. */
    int port;
    /* For each run. */
    int64_t timeout_ns;
};

struct nml_perftest {
    struct nml_rdma_request request;
    /* Newer releases bind themselves to the adapter's node, unless they are told not to. */
    bool binds_itself;
};

struct nml_perftest_end {
    struct nml_child child;
    struct nml_text output;
};

/* Checks that the program runs. If it is missing, the error names its package. */
int nml_perftest_open(struct nml_perftest *perftest, const struct nml_rdma_request *request,
                      struct nml_error *error);

const char *nml_perftest_program(enum nml_rdma_test test);

/*
 * Starts a client of host, or a server if host is NULL. place may be NULL. end must be zeroed or
 * closed.
 */
int nml_perftest_start(const struct nml_perftest *perftest, const char *host,
                       const struct nml_instance *place, struct nml_perftest_end *end,
                       struct nml_error *error);

/* Kills the program if it is still running. Harmless if end is zeroed or closed. */
void nml_perftest_close(struct nml_perftest_end *end);

/*
 * Whether any program here listens on a TCP port. It reads /proc, because a perftest server exits
 * after one connection.
 */
bool nml_port_is_taken(int port);
