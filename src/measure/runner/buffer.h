/* A test buffer: sized to fit in free memory, placed on a node, written to, and verified. */
#pragma once

#include "measure/probes/traffic.h"
#include "measure/runner/runner.h"

struct nml_buffer {
    struct nml_mapping mapping;
    /* A few CPUs near the memory, which run the setup jobs on it. */
    struct nml_idset setup_cpus;
};

/* The buffer size for a memory test on these CPUs: as requested, or far above their caches. */
int64_t nml_buffer_wanted_bytes(const struct nml_runner *runner, const struct nml_idset *cpus);

/*
 * The same for a bandwidth test, whose request may give a size per thread. The second function
 * returns how much of a buffer those threads use.
 */
int64_t nml_buffer_traffic_bytes(const struct nml_runner *runner, const struct nml_idset *cpus,
                                 enum nml_traffic traffic);
size_t nml_buffer_used_bytes(const struct nml_runner *runner, const struct nml_buffer *buffer,
                             const struct nml_idset *cpus, enum nml_traffic traffic);

/* Whether the CPUs' caches could serve a noticeable part of a buffer of this size. */
bool nml_buffer_is_undersized(const struct nml_runner *runner, size_t size_bytes,
                              const struct nml_idset *cpus);

/*
 * If memory is short and the user gave no size, opens a smaller buffer and warns. Records the
 * placement in the conditions of the runner's measurement. -ENOSPC: this node cannot supply the
 * buffer, though another may.
 */
int nml_buffer_open(struct nml_runner *runner, int node, int64_t wanted_bytes,
                    struct nml_buffer *buffer);

/* The same for an experiment that needs exactly size_bytes, whatever size was requested. */
int nml_buffer_open_fixed(struct nml_runner *runner, int node, size_t size_bytes,
                          struct nml_buffer *buffer);

/* nml_traffic_share, with an error message if the buffer is too small. */
int nml_buffer_share(struct nml_runner *runner, const struct nml_buffer *buffer, size_t size_bytes,
                     const struct nml_idset *team, const struct nml_idset *sharers,
                     struct nml_traffic_source *source);

/* Records in a point the buffer that these CPUs used, and whether it was too small or moved. */
void nml_buffer_mark(struct nml_runner *runner, const struct nml_buffer *buffer,
                     const struct nml_idset *cpus, struct nml_point *point);

/* Harmless on a zeroed or closed buffer. */
void nml_buffer_close(struct nml_runner *runner, struct nml_buffer *buffer);

/* Evicts the buffer from all caches, so that the next reads come from memory. */
int nml_buffer_flush(struct nml_runner *runner, const struct nml_buffer *buffer);
int nml_buffer_flush_head(struct nml_runner *runner, const struct nml_buffer *buffer,
                          size_t size_bytes);

/* Whether NUMA balancing has moved the pages, which it may do only to unbound ones. */
bool nml_buffer_has_moved(struct nml_runner *runner, const struct nml_buffer *buffer);
