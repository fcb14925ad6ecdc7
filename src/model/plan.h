/* The CPUs and memory that each instance of a program gets. */
#pragma once

#include "model/schema.h"

enum nml_policy {
    NML_POLICY_UNKNOWN,
    /* That node while it has room, then any. */
    NML_POLICY_PREFERRED,
    /* Only those nodes: the kernel kills the program if they fill up. */
    NML_POLICY_BIND,
    NML_POLICY_INTERLEAVE,
    /* The node of whichever thread first touches a page; the kernel's default. */
    NML_POLICY_LOCAL,
};

struct nml_instance {
    struct nml_idset cpus;
    struct nml_idset memory_nodes;
    enum nml_policy memory_policy;
    /* With --per: its device. A GPU has its number too, as "gpu3", and an adapter. */
    char *device;
    char *gpu;
    char *adapter;
    char *reason;
    struct json_t *foreign;
};

struct nml_plan {
    NML_LIST(struct nml_instance) instances;
    /* After pin: the command that takes the move back. */
    char *undo;
    struct json_t *foreign;
};

extern const struct nml_schema nml_plan_schema;
extern const struct nml_schema nml_instance_schema;
extern const struct nml_names nml_policy_names;
