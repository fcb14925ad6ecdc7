/* What lscpu calls things, in each language. */
#pragma once

#include "base/string.h"

enum nml_lscpu_key {
    NML_LSCPU_OTHER,
    NML_LSCPU_ARCHITECTURE,
    NML_LSCPU_CPUS,
    NML_LSCPU_ONLINE,
    NML_LSCPU_OFFLINE,
    /* With --hex, in place of the list of online CPUs. */
    NML_LSCPU_MASK,
    NML_LSCPU_NODES,
    NML_LSCPU_NODE_CPUS,
    NML_LSCPU_HYPERVISOR,
    NML_LSCPU_L3,
    NML_LSCPU_VULNERABILITY,
    NML_LSCPU_UNUSED,
    /* From here on, a hybrid Arm processor has them once for each kind of core. */
    NML_LSCPU_THREADS,
    NML_LSCPU_CORES,
    NML_LSCPU_SOCKETS,
    NML_LSCPU_VENDOR,
    NML_LSCPU_FAMILY,
    NML_LSCPU_MODEL,
    NML_LSCPU_MODEL_NAME,
    NML_LSCPU_BIOS_VENDOR,
    NML_LSCPU_BIOS_MODEL_NAME,
    NML_LSCPU_BOOST,
    NML_LSCPU_FLAGS,
    NML_LSCPU_KEY_COUNT,
};

struct nml_lscpu_field {
    enum nml_lscpu_key key;
    struct nml_phrase name;
    /* NULL if the line has no key. */
    const char *value;
    int64_t node;
};

void nml_lscpu_split(const char *line, struct nml_lscpu_field *field);

/* Whether only lscpu prints this key; and whether only it prints this key with this value. */
bool nml_lscpu_key_is_unique(enum nml_lscpu_key key);
bool nml_lscpu_is_sure(const struct nml_lscpu_field *field);

/* Reads "yes", "no", "enabled" or "disabled". */
enum nml_tristate nml_lscpu_answer(const char *word);
