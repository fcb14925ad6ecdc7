/* Outputs of a paste that are taken as one machine's. */
#pragma once

#include "import/split/split.h"

/* A write-up has a few machines. Only a host's name is looked for among thousands. */
#define NML_MOST_MACHINES_SEARCHED 16
#define NML_MATRIX_KINDS (UINT32_C(1) << NML_LATENCY_MATRIX | UINT32_C(1) << NML_BANDWIDTH_MATRIX)

/* An output, a passage, a section or a machine. */
struct nml_output_group {
    /* NULL if it is empty. */
    struct nml_snapshot *snapshot;
    /* Of its first output. */
    struct nml_output first;
    uint64_t host_key;
    /* Of a heading that names a state or more; and of the first one, if it is a title or more. */
    uint64_t heading_key;
    uint64_t title_key;
    int last_line;
    uint8_t traits[NML_MOST_IMPORTERS];
    /* A bit for each kind of measurement; and for those that it has from several outputs. */
    uint32_t kinds;
    uint32_t repeated_kinds;
    uint64_t figures_hash;
    /* The first table that prose separates from the description before it, or 0. */
    int loose_line;
    /* Of a machine: its earlier stretches of lines, where the latest began, and why it is apart. */
    struct nml_text lines;
    int stretch_line;
    char *difference;
};

/* It takes over the output's snapshot. */
struct nml_output_group nml_outputs_of(const struct nml_output *output);

/* Empties from. */
int nml_outputs_merge(struct nml_output_group *into, struct nml_output_group *from,
                      struct nml_error *error);
void nml_outputs_release(struct nml_output_group *group);

/* Whether one tool says the same kind of thing in both, which it seldom does of one machine. */
bool nml_outputs_share_traits(const struct nml_output_group *a, const struct nml_output_group *b);

/* Whether it says anything of a machine, besides figures. */
bool nml_outputs_are_described(const struct nml_output_group *group);
