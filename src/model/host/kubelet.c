#include "model/host/kubelet.h"

static const struct nml_field fields[] = {
    NML_FIELD(nml_kubelet, running, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, version, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, config_path, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, config_directory, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, cpu_manager_policy, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, cpu_manager_options, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, topology_manager_policy, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, reserves_cpu, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, flags, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, state_path, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, state_policy, NML_OPTIONAL),
    NML_FIELD(nml_kubelet, needs_root, NML_OPTIONAL),
};
const struct nml_schema nml_kubelet_schema = NML_SCHEMA(nml_kubelet, fields, 0);
