/* Readings of a snapshot that several rules share. */
#pragma once

#include "analyze/trust.h"

/*
 * The last word of the kernel command line that begins with prefix, or an empty phrase.
 * Words after "--" belong to init.
 */
struct nml_phrase nml_kernel_option(const struct nml_settings *settings, const char *prefix);

/* Whether the option is there as spelled, and no later one of the same name overrules it. */
bool nml_has_kernel_option(const struct nml_settings *settings, const char *option);

/* How to take options off the kernel command line, or with `add` put them on it. */
struct nml_phrase nml_grub_phrase(const char *options, bool add);

bool nml_is_vendor(const struct nml_machine *machine, const char *vendor);
bool nml_is_architecture(const struct nml_machine *machine, const char *architecture);

/* Like nodes have CPUs, the same number of them, and memory of the same kind. */
bool nml_nodes_are_alike(const struct nml_node *a, const struct nml_node *b);

/* Whether node has less memory than peer, by more than the kernel's reservations explain. */
bool nml_node_is_short(const struct nml_node *node, const struct nml_node *peer);

struct nml_range {
    double low;
    double high;
    int count;
};

void nml_range_add(struct nml_range *range, double value);

/* The sound figures from each of the nodes to its own memory. matrix may be NULL. */
struct nml_range nml_local_range(const struct nml_measurement *matrix,
                                 const struct nml_idset *nodes);
