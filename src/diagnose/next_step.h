/* The one command whose output would let skipped checks judge. */
#pragma once

#include "model/snapshot.h"

/* What an all-clear rests on. Either of the last two is enough. */
enum nml_aspect {
    NML_ASPECT_NUMA_MODE,
    NML_ASPECT_NODE_MEMORY,
    NML_ASPECT_CHANNELS,
    NML_ASPECT_BANDWIDTH,
    NML_ASPECT_COUNT,
};

/* What an input may lack, as bits. */
enum nml_need {
    NML_NEED_LSCPU = 1 << 0,
    NML_NEED_NUMACTL = 1 << 1,
    NML_NEED_CMDLINE = 1 << 2,
    NML_NEED_DMIDECODE = 1 << 3,
    /* These three take numalens itself on the host. */
    NML_NEED_ROOT = 1 << 4,
    NML_NEED_MEASURING = 1 << 5,
    NML_NEED_IDLE_HOST = 1 << 6,
};

/* What would let an aspect be judged; 0 if the snapshot has everything that could help. */
unsigned nml_needs_of(const struct nml_snapshot *snapshot, enum nml_aspect aspect);

/* The sentence that leads up to the command for these needs, and the command. */
const char *nml_next_step_words(unsigned needs);
struct nml_phrase nml_next_step_command(unsigned needs);
