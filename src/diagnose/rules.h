/* The rules. diagnose.c gives each its id. */
#pragma once

#include "diagnose/check.h"

/* hidden_numa.c */
void nml_rule_numa_off(struct nml_check *check);
void nml_rule_numa_interleaved(struct nml_check *check);
void nml_rule_numa_hidden(struct nml_check *check);

/* node_memory.c */
void nml_rule_node_without_memory(struct nml_check *check);
void nml_rule_node_memory_uneven(struct nml_check *check);

/* node_bandwidth.c */
void nml_rule_node_bandwidth_uneven(struct nml_check *check);

/* split_l3.c */
void nml_rule_split_l3(struct nml_check *check);

/* contradicted.c */
void nml_rule_topology_contradicted(struct nml_check *check);

/* channels.c */
void nml_rule_channels_unpopulated(struct nml_check *check);

/* dimms.c */
void nml_rule_dimms_mixed(struct nml_check *check);
void nml_rule_dimm_speed_below_rated(struct nml_check *check);

/* frequency.c */
void nml_rule_cpu_frequency_scaling(struct nml_check *check);
void nml_rule_boost_off(struct nml_check *check);

/* devices.c */
void nml_rule_pcie_link_degraded(struct nml_check *check);
void nml_rule_device_node_unknown(struct nml_check *check);

/* rdma.c */
void nml_rule_rdma_below_link_rate(struct nml_check *check);

/* irqs.c */
void nml_rule_irqs_far_from_device(struct nml_check *check);

/* processes.c */
void nml_rule_process_far_from_device(struct nml_check *check);
void nml_rule_process_memory_remote(struct nml_check *check);
void nml_rule_process_spans_l3(struct nml_check *check);

/* mounts.c */
void nml_rule_mount_unsafe(struct nml_check *check);

/* iommu.c */
void nml_rule_iommu_translating(struct nml_check *check);

/* mitigations.c */
void nml_rule_mitigations_off(struct nml_check *check);

/* ignored_options.c */
void nml_rule_kernel_option_ignored(struct nml_check *check);

/* crypto.c */
void nml_rule_crypto_missing(struct nml_check *check);
