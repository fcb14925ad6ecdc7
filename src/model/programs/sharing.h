/* Which threads of a running target share data, and what optimize made of that. */
#pragma once

#include "model/schema.h"

/* A look keeps this many active threads at most. */
#define NML_MOST_SHARERS 2048

enum nml_via {
    NML_VIA_UNKNOWN,
    NML_VIA_MEMORY,
    NML_VIA_FUTEX,
    /* From here on, the data passes through the kernel. */
    NML_VIA_PIPE,
    NML_VIA_EVENTFD,
    NML_VIA_UNIX_SOCKET,
    NML_VIA_IP_SOCKET,
};

/* A thread that worked while it was watched. */
struct nml_sharer {
    int id;
    int pid;
    char *name;
    /* As in struct nml_thread. */
    int cpu;
    double busy;
    double waiting;
    double sleeps_per_second;
    int samples;
    struct nml_idset allowed_cpus;
    /* It may use less than its cpuset allows, so it is left alone. */
    bool pinned;
    /* The node with most of its process's pages, and that of its devices, if there is one. */
    int memory_node;
    int device_node;
    /* Not saved. */
    int64_t start_ticks;
    struct json_t *foreign;
};

struct nml_pair {
    int a;
    int b;
    /* From 0 to 1: the root of the share of samples in which each had hold of what they share. */
    double weight;
    enum nml_via via;
    struct json_t *foreign;
};

/* One of the program's own clusters, whatever the machine. */
struct nml_thread_group {
    struct nml_ids threads;
    struct json_t *foreign;
};

struct nml_sharing {
    /* The target's leader. Unknown for a whole host. */
    int pid;
    char *name;
    double seconds;
    int idle_threads;
    NML_LIST(struct nml_thread_group) groups;
    NML_LIST(struct nml_pair) pairs;
    NML_LIST(struct nml_sharer) threads;
    struct json_t *foreign;
};

enum nml_proposal_kind {
    NML_PROPOSAL_UNKNOWN,
    NML_BY_L3,
    /* The same, but the groups that hand over by sleeping get one core each. */
    NML_BY_CORE,
};

enum nml_effect {
    NML_EFFECT_ABSENT,
    NML_FASTER,
    NML_NO_DIFFERENT,
    NML_SLOWER,
    NML_EFFECT_UNKNOWN,
};

/* Why the verdict is unknown. */
enum nml_doubt {
    NML_NO_DOUBT,
    NML_DOUBT_NO_GROUPS,
    NML_DOUBT_PINNED,
    NML_DOUBT_NO_CHOICE,
    NML_DOUBT_DRY_RUN,
    NML_DOUBT_UNPROVEN,
    NML_DOUBT_NO_SIGN,
    NML_DOUBT_NOISY,
    NML_DOUBT_ONE_SLOWER,
    NML_DOUBT_CUT_SHORT,
};

enum nml_sign_kind {
    NML_SIGN_UNKNOWN,
    NML_SIGN_INDICES,
    NML_SIGN_IO,
    NML_SIGN_COMMAND,
};

/* A group, or a piece of one that is too big, and its CPUs. */
struct nml_assignment {
    struct nml_ids threads;
    struct nml_idset cpus;
    struct json_t *foreign;
};

struct nml_proposal {
    enum nml_proposal_kind kind;
    NML_LIST(struct nml_assignment) parts;
    /* The new rate over the old, with its confidence interval. All are unknown until it is tried.
     */
    enum nml_effect verdict;
    double gain;
    double low;
    double high;
    enum nml_doubt doubt;
    int rounds;
    struct json_t *foreign;
};

struct nml_optimization {
    /* These five are of the chosen placement. */
    enum nml_effect verdict;
    double gain;
    double low;
    double high;
    enum nml_doubt doubt;
    enum nml_tristate kept;
    enum nml_proposal_kind chosen;
    /* The sign of progress that most groups were measured by. */
    enum nml_sign_kind measured_by;
    NML_LIST(struct nml_proposal) placements;
    /* Where the pages were sent, after a gain. */
    struct nml_idset page_nodes;
    char *undo;
    struct json_t *foreign;
};

/* For the metrics of optimize --watch. It is not part of a snapshot. */
struct nml_watch_counts {
    int64_t at_seconds;
    int64_t looks;
    int64_t decisions[NML_EFFECT_UNKNOWN + 1];
    int64_t undone;
    int64_t groups;
    int64_t placed_threads;
    double cpu_seconds;
};

extern const struct nml_schema nml_sharing_schema;
extern const struct nml_schema nml_sharer_schema;
extern const struct nml_schema nml_pair_schema;
extern const struct nml_schema nml_thread_group_schema;
extern const struct nml_schema nml_optimization_schema;
extern const struct nml_schema nml_proposal_schema;
extern const struct nml_schema nml_assignment_schema;
extern const struct nml_names nml_via_names;
extern const struct nml_names nml_effect_names;
extern const struct nml_names nml_doubt_names;
extern const struct nml_names nml_proposal_kind_names;

/* Each returns NULL if there is none. */
const struct nml_sharer *nml_sharer_of(const struct nml_sharing *sharing, int id);
const struct nml_thread_group *nml_group_of(const struct nml_sharing *sharing, int id);
const struct nml_assignment *nml_assignment_of(const struct nml_proposal *placement, int id);
const struct nml_proposal *nml_chosen_placement(const struct nml_optimization *optimization);
