/* From a snapshot and a request to a placement. Nothing here does any I/O. */
#pragma once

#include "model/snapshot.h"

enum nml_goal {
    NML_GOAL_UNKNOWN,
    NML_GOAL_SHARE,
    NML_GOAL_BANDWIDTH,
};

extern const struct nml_names nml_goal_names;

/* What there is one instance for. */
enum nml_per {
    NML_PER_NOTHING,
    NML_PER_GPU,
    NML_PER_RDMA,
    NML_PER_NETWORK,
    NML_PER_NODE,
    NML_PER_L3,
};

extern const struct nml_names nml_per_names;

/* Which of the GPUs that get no instance keep their cores, for other jobs or ranks. */
enum nml_spared {
    NML_SPARE_NONE,
    /* Those whose own node has usable cores. */
    NML_SPARE_LOCAL,
    NML_SPARE_ALL,
};

#define NML_MOST_NEAR 16

/* Devices, aliases or PCI addresses of the snapshot. */
struct nml_near {
    const char *names[NML_MOST_NEAR];
    int count;
};

static inline struct nml_near nml_near_one(const char *name)
{
    return (struct nml_near){{name}, name != NULL};
}

/* What errors call the parts of a request: the program's flags, or the library's functions. */
struct nml_request_names {
    const char *smt;
    const char *near;
    const char *cpus;
    const char *nodes;
    const char *memory_nodes;
};

struct nml_plan_request {
    /* For each instance. NML_UNKNOWN: all the CPUs that the request names, or one L3 group. */
    int threads;
    /* Without a number of threads: one L3 group, even if the request names CPUs, nodes or a device.
     */
    bool one_group;
    /* Fewer threads will do if there are no more cores. */
    bool at_most;
    int instances;
    enum nml_goal goal;
    bool smt;
    /* With smt: take both CPUs of a core before the next core, as a guest needs them. */
    bool whole_cores;
    struct nml_near near;
    /* It decides the number of instances. */
    enum nml_per per;
    /* The numbers of the GPUs that get an instance, in order; NULL for all. */
    const struct nml_ids *gpus;
    enum nml_spared spared;
    /* The node to prefer when others are no better; or NML_UNKNOWN. */
    int home_node;
    /* Avoid nodes that are full at the moment. Several instances never do: they must not move. */
    bool prefers_room;
    /* An unknown set is no restriction. */
    struct nml_idset cpus;
    struct nml_idset nodes;
    struct nml_idset memory_nodes;
    struct nml_idset avoid;
    enum nml_policy memory_policy;
    /* What each instance will allocate, or 0. */
    int64_t memory_bytes;
    /* The snapshot's free memory is that of this moment. Otherwise the nodes' sizes count. */
    bool live;
    /* The flags, by default. */
    const struct nml_request_names *names;
};

struct nml_plan_request nml_plan_request_default(void);

/*
 * Fills a plan that has no instances. -EINVAL if the request names what the machine does not have;
 * -ENOSPC if it has too few cores, or a device's node is unknown.
 */
int nml_make_plan(const struct nml_snapshot *snapshot, const struct nml_plan_request *request,
                  struct nml_plan *plan, struct nml_error *error);

/* What to tell whoever starts the instance, if its node or its device's is full; else empty. */
struct nml_phrase nml_room_warning(const struct nml_machine *machine,
                                   const struct nml_plan_request *request,
                                   const struct nml_instance *instance);

/* The same if it is for a device, and is not on that device's node. */
struct nml_phrase nml_distance_warning(const struct nml_machine *machine,
                                       const struct nml_instance *instance);

/* The same if --per has left out devices, or guessed which CPUs share a core. */
struct nml_phrase nml_guess_warning(const struct nml_machine *machine,
                                    const struct nml_plan_request *request);
