/* Memory to measure: sized without harm, placed on a node, touched, and verified. */
#pragma once

#include "measure/probes/traffic.h"
#include "measure/runner/runner.h"

struct nml_buffer {
    struct nml_mapping mapping;
    /* A few CPUs near the memory, for the jobs on it. */
    struct nml_idset crew;
};

/* The size that a memory test on these CPUs should have: --size, or enough to defeat the caches. */
int64_t nml_buffer_wanted_bytes(const struct nml_runner *runner, const struct nml_idset *cpus);

/* The same for threads that stream, which the request may size one by one; and how much of a buffer
 * they are to use. */
int64_t nml_buffer_traffic_bytes(const struct nml_runner *runner, const struct nml_idset *cpus,
                                 enum nml_traffic traffic);
size_t nml_buffer_used_bytes(const struct nml_runner *runner, const struct nml_buffer *buffer,
                             const struct nml_idset *cpus, enum nml_traffic traffic);

/* Whether the CPUs' caches could serve a noticeable part of so many bytes. */
bool nml_buffer_is_undersized(const struct nml_runner *runner, size_t size_bytes,
                              const struct nml_idset *cpus);

/*
 * Gives a smaller buffer, with a warning, where memory is short, unless the size is the user's.
 * Records how it went in the conditions of the runner's measurement. -ENOSPC: there is none to be
 * had on this node, though there may be on another.
 */
int nml_buffer_open(struct nml_runner *runner, int node, int64_t wanted_bytes,
                    struct nml_buffer *buffer);

/* The same for an experiment that needs just so many bytes, whatever --size says. */
int nml_buffer_open_fixed(struct nml_runner *runner, int node, size_t size_bytes,
                          struct nml_buffer *buffer);

/* nml_traffic_share, with an error message if the buffer is too small. */
int nml_buffer_share(struct nml_runner *runner, const struct nml_buffer *buffer, size_t size_bytes,
                     const struct nml_idset *team, const struct nml_idset *sharers,
                     struct nml_traffic_source *source);

/* Notes on a point the buffer that these CPUs used, and whether it was too small or has moved. */
void nml_buffer_mark(struct nml_runner *runner, const struct nml_buffer *buffer,
                     const struct nml_idset *cpus, struct nml_point *point);

/* Harmless on a zeroed or closed buffer. */
void nml_buffer_close(struct nml_runner *runner, struct nml_buffer *buffer);

/* Evicts the buffer from all caches, so that no CPU that used it before can answer for memory. */
int nml_buffer_flush(struct nml_runner *runner, const struct nml_buffer *buffer);

/* Whether NUMA balancing has moved the pages, which it may do only to unbound ones. */
bool nml_buffer_has_moved(struct nml_runner *runner, const struct nml_buffer *buffer);
