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
