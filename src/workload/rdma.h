/* RDMA bandwidth from each node in turn. The snapshot must include the host's devices. */
#pragma once

#include "measure/runner/runner.h"
#include "workload/perftest.h"

/*
 * Adds a measurement from each of the nodes, or from all if the set is unknown. After a failure or
 * -EINTR, the measurement has the nodes that were finished, if any.
 */
int nml_measure_rdma(struct nml_snapshot *snapshot, const struct nml_rdma_request *request,
                     const struct nml_idset *nodes, const struct nml_observer *observer,
                     struct nml_error *error);

/* Runs a server on the adapter's node until stopped. Calls the observer before each run. */
int nml_serve_rdma(struct nml_snapshot *snapshot, const struct nml_rdma_request *request,
                   const struct nml_observer *observer, struct nml_error *error);
