/* The one command whose output would let skipped checks judge. */
#pragma once

#include "model/snapshot.h"

/* What a snapshot may lack, as bits. */
enum nml_need {
    NML_NEED_LSCPU = 1 << 0,
    NML_NEED_NUMACTL = 1 << 1,
    NML_NEED_CMDLINE = 1 << 2,
    NML_NEED_DMIDECODE = 1 << 3,
    /* These take numalens itself on the host. */
    NML_NEED_ROOT = 1 << 4,
    NML_NEED_MEASURING = 1 << 5,
};

/* For a snapshot in which that could not be judged. 0 if nothing more would help. */
unsigned nml_needs_of_numa_mode(const struct nml_snapshot *snapshot);
unsigned nml_needs_of_node_memory(const struct nml_snapshot *snapshot);
unsigned nml_needs_of_channels(const struct nml_snapshot *snapshot);
unsigned nml_needs_of_bandwidth(const struct nml_snapshot *snapshot);

/* Why nothing would help, where the rule's reason for skipping does not say it; or NULL. */
const char *nml_obstacle_to_channels(const struct nml_snapshot *snapshot);
const char *nml_obstacle_to_bandwidth(const struct nml_snapshot *snapshot);

/* The words that lead up to the command for these needs, and the command. */
const char *nml_next_step_words(unsigned needs);
struct nml_phrase nml_next_step_command(const struct nml_snapshot *snapshot, unsigned needs);
