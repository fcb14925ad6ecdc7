/* The enums and records of queue, trial and stat, which show what a placement gains. */
#pragma once

#include "model/programs/selector.h"
#include "model/schema.h"

/* Where the threads of a queue, or the runs of a trial, were put. */
enum nml_arrangement {
    NML_ARRANGEMENT_UNKNOWN,
    NML_UNPINNED,
    NML_ON_SIBLINGS,
    NML_IN_ONE_L3,
    NML_IN_FEWEST_L3,
    NML_ACROSS_L3,
    NML_ACROSS_NODES,
    NML_ACROSS_SOCKETS,
    NML_AS_CHAINED,
    NML_SPREAD,
    NML_NEAR_DEVICE,
    NML_FAR_FROM_DEVICE,
    NML_ON_NODE,
    NML_INTERLEAVED,
    /* A running server that was already pinned, where it was. */
    NML_AS_FOUND,
};

enum nml_queue_model {
    NML_QUEUE_MODEL_UNKNOWN,
    NML_ROUTE_WORKER,
    NML_PIPELINE,
};

enum nml_ring_kind {
    NML_RING_UNKNOWN,
    NML_RING_CLASSIC,
    NML_RING_TUNED,
};

/* How a candidate of a trial compares with the one that did best. */
enum nml_standing {
    NML_STANDING_UNKNOWN,
    NML_BEST,
    NML_TIED,
    NML_WORSE,
};

/* What filled a line of the L1. */
enum nml_origin {
    NML_ORIGIN_UNKNOWN,
    NML_OWN_L2,
    NML_OWN_L3,
    /* Its own L3 group or another one: Zen 1 and 2 count them together. */
    NML_LOCAL_CACHE,
    NML_OTHER_L3,
    NML_LOCAL_MEMORY,
    NML_REMOTE_CACHE,
    NML_REMOTE_MEMORY,
    NML_EXTENSION_MEMORY,
    /* These overlap, so they cannot be added up: Arm counts the misses of each level. */
    NML_BEYOND_L1,
    NML_BEYOND_L2,
    NML_BEYOND_L3,
    NML_BEYOND_SOCKET,
    NML_ORIGIN_COUNT,
};

/* What is known about a watched program without hardware counters. */
struct nml_usage {
    double seconds;
    double cpu_seconds;
    int64_t migrations;
    /* Yes if they were read from /proc now and then, which misses short-lived threads. */
    enum nml_tristate migrations_sampled;
    int64_t page_faults;
    /* Its peak memory, and the share that was on nodes where none of its threads
     * ran. */
    int64_t memory_bytes;
    double remote_page_share;
    struct json_t *foreign;
};

/* The running server that a trial placed; its command was then only the load. */
struct nml_tried_server {
    enum nml_selector_kind target_kind;
    char *target;
    int pid;
    char *name;
    /* A cpulist. */
    char *load_cpus;
    enum nml_tristate pages_moved;
    struct json_t *foreign;
};

extern const struct nml_schema nml_tried_server_schema;
extern const struct nml_schema nml_usage_schema;
extern const struct nml_names nml_arrangement_names;
extern const struct nml_names nml_queue_model_names;
extern const struct nml_names nml_ring_kind_names;
extern const struct nml_names nml_standing_names;
extern const struct nml_names nml_origin_names;
