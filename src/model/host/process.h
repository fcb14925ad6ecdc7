/* Running programs: where their threads and pages are, and what they have open. */
#pragma once

#include "model/host/machine.h"
#include "model/plan.h"

/* A thread that works this share of the time counts as busy. */
#define NML_BUSY_SHARE 0.25

struct nml_thread {
    int id;
    char *name;
    /* Where it last ran. */
    int cpu;
    double cpu_seconds;
    /* Its share of one CPU while it was watched. */
    double busy;
    struct json_t *foreign;
};

struct nml_node_pages {
    int node;
    int64_t bytes;
    struct json_t *foreign;
};

enum nml_use_kind {
    NML_USE_UNKNOWN,
    NML_USE_RDMA,
    NML_USE_GPU,
    NML_USE_BLOCK,
    NML_USE_FILE,
    NML_USE_SOCKET,
};

struct nml_use {
    /* The device, disk or interface, as --near takes it. */
    char *name;
    enum nml_use_kind kind;
    struct nml_idset nodes;
    /* While watched: the process's own disk traffic, or all of the interface's. */
    double traffic_gbs;
    struct json_t *foreign;
};

struct nml_process {
    int pid;
    char *name;
    int thread_count;
    double busy_cpus;
    /* Where any of its threads may run. */
    struct nml_idset allowed_cpus;
    /* Each is unknown where it could not be read, as for another user's process. */
    NML_LIST(struct nml_thread) threads;
    NML_LIST(struct nml_node_pages) pages;
    NML_LIST(struct nml_use) devices;
    /* Yes if its pages were not read because a survey would have taken too long. */
    enum nml_tristate too_large;
    /* The policy that covers most of its memory. */
    enum nml_policy memory_policy;
    /* Pages that a device has registered, which never move. */
    int64_t pinned_bytes;
    struct json_t *foreign;
};

extern const struct nml_schema nml_process_schema;
extern const struct nml_schema nml_thread_schema;
extern const struct nml_schema nml_node_pages_schema;
extern const struct nml_schema nml_use_schema;
extern const struct nml_names nml_use_kind_names;

/* Its pages on these nodes or, given NULL, on all. */
int64_t nml_process_bytes(const struct nml_process *process, const struct nml_idset *nodes);

/* The node with the most of its pages, leaving out those in `except`; or NULL. */
const struct nml_node_pages *nml_fullest_node(const struct nml_process *process,
                                              const struct nml_idset *except);

/* The CPUs that its threads last ran on; with `busy`, only those threads, which it also counts. */
struct nml_idset nml_process_cpus(const struct nml_process *process, bool busy, int *count);

/* Whether its affinity excludes any of the machine's L3 groups or nodes. */
bool nml_is_confined(const struct nml_machine *machine, const struct nml_process *process);
