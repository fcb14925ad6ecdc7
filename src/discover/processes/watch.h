/* Watches processes and services for a moment: which threads are busy, and their I/O. */
#pragma once

#include "discover/processes/processes.h"
#include "os/cpu.h"

enum nml_role {
    /* These two go into the snapshot's services, and must come first. */
    NML_ROLE_SERVICE,
    NML_ROLE_NEIGHBOUR,
    NML_ROLE_PROCESS,
    /* A process that is left out if its service turns out to act as one. */
    NML_ROLE_PART,
};

struct nml_watched {
    /* The members are borrowed, and none may be marked idle. */
    struct nml_service service;
    enum nml_role role;
    /* The leader of a process's service, if that is watched too. */
    int service_pid;
};

/*
 * Makes them the snapshot's processes and services, leaving out any that end. Pages are read within
 * the budget of nml_read_service_pages.
 */
int nml_watch(const struct nml_root *root, const struct nml_watched *watched, size_t count,
              int64_t budget_bytes, struct nml_snapshot *snapshot);

/* Replaces load->cpus by how busy each CPU was between the two readings. */
int nml_record_cpu_load(const struct nml_cpu_times *before, const struct nml_cpu_times *after,
                        struct nml_load *load);
