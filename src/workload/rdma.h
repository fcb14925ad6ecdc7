/* RDMA bandwidth from each node in turn. The snapshot must know where the device is, if anything
 * does. */
#pragma once

#include "measure/runner/runner.h"
#include "workload/perftest.h"

/*
 * Adds a measurement of the nodes, or of all if that is unknown. After a failure or -EINTR it has
 * the nodes that were finished, if any.
 */
int nml_measure_rdma(struct nml_snapshot *snapshot, const struct nml_rdma_request *request,
                     const struct nml_idset *nodes, const struct nml_observer *observer,
                     struct nml_error *error);

/* Serves one run after another from the adapter's node, until it is stopped. Tells the observer of
 * each. */
int nml_serve_rdma(struct nml_snapshot *snapshot, const struct nml_rdma_request *request,
                   const struct nml_observer *observer, struct nml_error *error);
