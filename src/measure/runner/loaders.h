/* The threads that make the load of a loaded-latency run. */
#pragma once

#include "measure/runner/local_memory.h"

struct nml_loader {
    struct nml_local_memory memory;
    struct nml_traffic_source source;
};

/* Starts as {0}. */
struct nml_loaders {
    struct nml_loader *items;
    size_t count;
    /* By thread. */
    struct nml_load_thread *threads;
};

/*
 * Allocates buffers for the request's teams or, if it has none, local memory for cpus. Threads are
 * numbered by their position in team, which may contain other CPUs too.
 */
int nml_loaders_open(struct nml_runner *runner, const struct nml_idset *cpus,
                     const struct nml_idset *team, struct nml_loaders *loaders);

const struct nml_mapping *nml_loaders_first_buffer(const struct nml_loaders *loaders);

/* As nml_traffic_throttled. */
uint64_t nml_loaders_step(struct nml_loaders *loaders, size_t thread, size_t kib,
                          size_t delay_cycles);

/* Records in a point the buffers' size, and whether they were too small or moved. */
void nml_loaders_mark(struct nml_runner *runner, const struct nml_loaders *loaders,
                      struct nml_point *point);

void nml_loaders_close(struct nml_runner *runner, struct nml_loaders *loaders);
