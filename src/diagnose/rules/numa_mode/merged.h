/* Several sockets or dies that show as one node, and whether the kernel or firmware merged them. */
#pragma once

#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "diagnose/kernel_options.h"

enum nml_merge_cause {
    NML_NOTHING_MERGED,
    NML_MERGE_UNKNOWN,
    NML_MERGED_BY_KERNEL,
    /* With the rest, a node is known to have several sockets or dies. */
    NML_MERGED_BY_FIRMWARE,
    NML_MERGED_BY_EITHER,
    /* Old kernels give the CPUs of a node without memory to the nearest other node. */
    NML_MERGED_FOR_LACK_OF_MEMORY,
};

struct nml_merge {
    enum nml_merge_cause cause;
    /* With NML_MERGE_UNKNOWN. */
    const char *skip_reason;
    /* The nodes that have several sockets or dies, and the most that any one has. */
    struct nml_idset nodes;
    int sockets;
    int dies;
    bool only_node;
    /* Other nodes have fewer, or the nodes' numbers have a gap. Interleaving causes neither. */
    bool irregular;
    /* The one that turns NUMA off. */
    struct nml_kernel_option option;
    /* The latency of the same memory from different CPUs. */
    struct nml_range by_cpu;
};

/* Skips the check if the input does not show whether anything is merged. */
struct nml_merge nml_find_merge(struct nml_check *check);

/* Opens a finding, with its evidence and cost. In a virtual machine it is only a note; where the
 * input may be a virtual machine's, only the kernel can be blamed for certain. */
void nml_report_merge(struct nml_check *check, const struct nml_merge *merge,
                      enum nml_severity severity, enum nml_confidence confidence);

/* Remedies: to remove merge->option; and for a virtual machine. */
void nml_advise_enabling_numa(struct nml_check *check, const struct nml_merge *merge);
void nml_advise_virtual_nodes(struct nml_check *check);
