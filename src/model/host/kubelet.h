/* How a Kubernetes node places its pods. */
#pragma once

#include "model/schema.h"

struct nml_kubelet {
    /* Without a state_path too, this is no Kubernetes node. */
    enum nml_tristate running;
    /* "v1.33.4" */
    char *version;
    char *config_path;
    /* Of the drop-ins, which overrule that file. */
    char *config_directory;
    /* The next four are unknown if the configuration could not be read. */
    char *cpu_manager_policy;
    /* The names of those that are on. */
    struct nml_strings cpu_manager_options;
    char *topology_manager_policy;
    /* The static policy does not start unless some CPU is kept for the system. */
    enum nml_tristate reserves_cpu;
    /* Those of its flags that overrule the file on any of these. */
    struct nml_strings flags;
    char *state_path;
    /* The CPU manager's policy when the kubelet last started, from that file. */
    char *state_policy;
    enum nml_tristate needs_root;
    struct json_t *foreign;
};

extern const struct nml_schema nml_kubelet_schema;
