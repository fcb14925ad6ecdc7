/* Comparing the memory of nodes. */
#pragma once

#include "diagnose/check.h"

/* Whether both have CPUs, the same number of them, and memory of the same kind. */
bool nml_nodes_are_comparable(const struct nml_node *a, const struct nml_node *b);

/*
 * Whether there may be two such nodes. If not, the check has passed, or is skipped because the
 * nodes are unknown. matrix may be NULL; its rows show which nodes have CPUs.
 */
bool nml_check_has_comparable_nodes(struct nml_check *check, const struct nml_measurement *matrix);

/* Whether node has less memory than peer, by more than the kernel's reservations explain. */
bool nml_node_is_smaller(const struct nml_node *node, const struct nml_node *peer);

/* The nodes with CPUs and memory that are not smaller than any comparable node. */
struct nml_idset nml_full_size_nodes(const struct nml_machine *machine);

/* For a rule that found nothing: skips the check unless every node's size and CPUs are known. */
void nml_skip_without_node_sizes(struct nml_check *check);
bool nml_node_sizes_are_known(const struct nml_machine *machine);

/* Adds to the remedy a command that runs a program on the full-size nodes. */
void nml_advise_full_size_nodes(struct nml_check *check);
