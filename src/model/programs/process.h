/* Running programs: where their threads and pages are, and what they have open. */
#pragma once

#include "base/units.h"
#include "model/host/machine.h"
#include "model/plan.h"
#include "model/programs/selector.h"

/* A thread that works this share of the time counts as busy. */
#define NML_BUSY_SHARE 0.25
/* Less remote memory than this is not worth a finding. */
#define NML_LEAST_REMOTE_BYTES (32 * NML_MIB)
#define NML_ACTIVE_SHARE 0.01

/* The kernel's counters, from which the next reading works out the shares. They are not saved. */
struct nml_thread_sample {
    int64_t at_ns;
    int64_t ran_ns;
    int64_t waited_ns;
    bool runnable;
};

struct nml_thread {
    int id;
    /* Of its process. */
    int pid;
    char *name;
    /* Where it last ran. */
    int cpu;
    double cpu_seconds;
    /* Its share of one CPU while it was watched. */
    double busy;
    /* The share of that time in which it was ready to run, but had no CPU. */
    double waiting;
    struct nml_idset allowed_cpus;
    struct nml_thread_sample sample;
    struct json_t *foreign;
};

struct nml_node_pages {
    int node;
    int64_t bytes;
    /* Of those: shared memory, and reserved huge pages. Each is unknown if there is none. */
    int64_t shared_bytes;
    int64_t huge_bytes;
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

enum nml_runtime {
    NML_RUNTIME_UNKNOWN,
    NML_RUNTIME_DOCKER,
    NML_RUNTIME_PODMAN,
    NML_RUNTIME_KUBERNETES,
};

/* A cgroup that sets a cpuset. A set that it leaves to the group above is unknown. */
struct nml_cpuset_limit {
    char *directory;
    struct nml_idset cpus;
    struct nml_idset memory_nodes;
    struct json_t *foreign;
};

struct nml_cgroup {
    char *path;
    /* Of the hierarchy that has cpusets: 1 or 2. */
    int version;
    char *unit;
    /* Yes if a user's own systemd runs the unit. */
    enum nml_tristate user_unit;
    char *container;
    enum nml_runtime runtime;
    char *pod;
    /* The cpuset. */
    struct nml_idset cpus;
    struct nml_idset memory_nodes;
    /* The groups that make it what it is, outermost first. */
    NML_LIST(struct nml_cpuset_limit) limits;
    /* Known only under a CPU quota. The periods count from when the group was made. */
    double quota_cpus;
    int64_t periods;
    int64_t throttled_periods;
    struct json_t *foreign;
};

/* One process; or a whole service, under the pid and name of its leader. */
struct nml_process {
    int pid;
    char *name;
    /* What selects it: see nml_selector_of. */
    enum nml_selector_kind target_kind;
    char *target;
    int process_count;
    /* Yes if these are all the processes of their unit or container. */
    enum nml_tristate whole;
    /* Of a process: the pid under which the snapshot has its service, if it does. */
    int service_pid;
    /* Yes if it was watched only because it shares the CPUs of the target. */
    enum nml_tristate neighbour;
    struct nml_cgroup cgroup;
    int thread_count;
    double busy_cpus;
    /* Where any of its threads may run. */
    struct nml_idset allowed_cpus;
    /* From a pasted command, such as numactl --cpunodebind. */
    struct nml_idset started_on_nodes;
    /* Each is unknown where it could not be read, as for another user's process. */
    NML_LIST(struct nml_thread) threads;
    NML_LIST(struct nml_node_pages) pages;
    NML_LIST(struct nml_use) devices;
    /* Yes if its pages were not read because a survey would have taken too long. */
    enum nml_tristate too_large;
    /* Yes if the pages were worked out from a sample. */
    enum nml_tristate pages_estimated;
    /* In a frame of top: how long ago the pages were read. */
    double pages_age_seconds;
    /* The policy that covers most of its memory. */
    enum nml_policy memory_policy;
    /* Pages that a device has registered, which never move. */
    int64_t pinned_bytes;
    struct json_t *foreign;
};

extern const struct nml_schema nml_process_schema;
extern const struct nml_schema nml_cgroup_schema;
extern const struct nml_schema nml_cpuset_limit_schema;
extern const struct nml_schema nml_thread_schema;
extern const struct nml_schema nml_node_pages_schema;
extern const struct nml_schema nml_use_schema;
extern const struct nml_names nml_use_kind_names;

/* The target that selects it, which points into the record. */
struct nml_selector nml_selector_of(const struct nml_process *process);

/* Its unit, "redis-server in 3f4ab02c9d11" for a container, or else its name. */
struct nml_phrase nml_service_label(const struct nml_process *process);

/* "Process 42 (redis-server)" or "Service redis.service". */
struct nml_phrase nml_process_title(const struct nml_process *process);

/* Its pages on these nodes or, given NULL, on all. */
int64_t nml_process_bytes(const struct nml_process *process, const struct nml_idset *nodes);

int64_t nml_shared_bytes(const struct nml_process *process);

/* The node with the most of its pages, leaving out those in `except`; or NULL. */
const struct nml_node_pages *nml_fullest_node(const struct nml_process *process,
                                              const struct nml_idset *except);

/* The CPUs that its threads last ran on; with `busy`, only those threads, which it also counts. */
struct nml_idset nml_process_cpus(const struct nml_process *process, bool busy, int *count);

/* Whether its affinity excludes any of the machine's L3 groups or nodes. */
bool nml_is_confined(const struct nml_machine *machine, const struct nml_process *process);

/* Whether every process of it may run on the same CPUs. */
bool nml_is_placed_alike(const struct nml_process *process);

/* Whether it has several processes, and they share most of their memory. */
bool nml_shares_memory(const struct nml_process *process);

/* False for a service whose processes each use memory of their own, in places of their own. */
bool nml_acts_as_one(const struct nml_machine *machine, const struct nml_process *process);

/* The memory that is not remote from these nodes: theirs, close neighbours', and that without CPUs.
 */
struct nml_idset nml_near_memory(const struct nml_machine *machine, const struct nml_idset *nodes);

/*
 * The share of its memory that is remote from its threads, weighted by how busy each is, if all use
 * all of it alike. NaN if unknown.
 */
double nml_remote_share(const struct nml_machine *machine, const struct nml_process *process);
