/* What lscpu calls things, in each language. */
#pragma once

#include "base/string.h"

enum nml_lscpu_key {
    NML_LSCPU_OTHER,
    NML_LSCPU_ARCHITECTURE,
    NML_LSCPU_CPUS,
    NML_LSCPU_ONLINE,
    NML_LSCPU_OFFLINE,
    NML_LSCPU_NODES,
    NML_LSCPU_NODE_CPUS,
    NML_LSCPU_HYPERVISOR,
    NML_LSCPU_L3,
    /* From here on, a hybrid Arm processor has them once for each kind of core. */
    NML_LSCPU_THREADS,
    NML_LSCPU_CORES,
    NML_LSCPU_SOCKETS,
    NML_LSCPU_VENDOR,
    NML_LSCPU_FAMILY,
    NML_LSCPU_MODEL,
    NML_LSCPU_MODEL_NAME,
    NML_LSCPU_BOOST,
    NML_LSCPU_FLAGS,
    NML_LSCPU_KEY_COUNT,
};

struct nml_lscpu_field {
    enum nml_lscpu_key key;
    /* Prose and other tools have such keys too. */
    bool ambiguous;
    struct nml_phrase name;
    /* NULL if the line has no key. */
    const char *value;
    int64_t node;
};

struct nml_lscpu_field nml_lscpu_field_of(const char *line);

/* Reads "yes", "no", "enabled" or "disabled". */
enum nml_tristate nml_lscpu_answer(const char *word);
