/* A Kubernetes node's kubelet: its process, its configuration and its CPU manager's state. */
#pragma once

#include "model/snapshot.h"
#include "os/root.h"

int nml_read_kubelet(const struct nml_root *root, struct nml_snapshot *snapshot);

/* Lays a KubeletConfiguration, in YAML or JSON, over what is known. -EINVAL if it is neither. */
int nml_kubelet_take_file(struct nml_kubelet *kubelet, const struct nml_text *content);

/* The same for one flag, named without its dashes. Flags overrule files. */
int nml_kubelet_take_flag(struct nml_kubelet *kubelet, const char *flag, const char *value);
