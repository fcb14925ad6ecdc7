/* The loop that both node matrices share: one node's buffer at a time, read from every node. */
#pragma once

#include "measure/runner/buffer.h"

struct nml_matrix_experiment {
    enum nml_measurement_kind kind;
    /* Threads in each row. NML_UNKNOWN: one on each core of the node. */
    int threads;
    /* Fills a new buffer. */
    int (*prepare)(void *state, struct nml_runner *runner, const struct nml_buffer *buffer);
    /* Times one cell. Caches may still hold what an earlier cell has read. */
    int (*measure)(void *state, struct nml_runner *runner, const struct nml_buffer *buffer,
                   const struct nml_idset *cpus, struct nml_point *point);
    void *state;
};

int nml_run_matrix(struct nml_runner *runner, const struct nml_matrix_experiment *experiment);
