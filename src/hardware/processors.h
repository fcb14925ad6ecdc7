/* What the rules know about particular processors. */
#pragma once

#include "model/host/machine.h"

struct nml_processor {
    const char *vendor;
    int family;
    int first_model;
    int last_model;
    /* The L3 groups of a die, if each die has its own memory controller. Otherwise 0. */
    int l3_groups_per_die;
    /* All sockets reach memory over one bus, so a single node is correct. */
    bool shares_a_bus;
    bool never_had_aes;
    /* A sentence, not yet translated: the BIOS setting that stops interleaving across nodes. */
    const char *interleave_remedy;
};

/* Never NULL: a processor that is not in the table gets general advice. */
const struct nml_processor *nml_processor_of(const struct nml_machine *machine);

/* False if the machine's is unknown. */
bool nml_is_vendor(const struct nml_machine *machine, const char *vendor);

enum nml_architecture {
    NML_ARCHITECTURE_UNKNOWN,
    NML_X86,
    NML_ARM,
    NML_IBM_Z,
    NML_OTHER_ARCHITECTURE,
};

/* Dumps and fragments do not name the architecture, so the vendor, model or flags may tell it. */
enum nml_architecture nml_architecture_of(const struct nml_machine *machine);

/* Whether the model's name matches a shell pattern. */
bool nml_is_model(const struct nml_machine *machine, const char *pattern);

/* By the model's name: a socket's dies, if each has its own memory controller. Otherwise 0. */
int nml_memory_dies_per_socket(const struct nml_machine *machine);

/* Whether some of the processor's dies have no memory channels by design. */
bool nml_has_memoryless_dies(const struct nml_machine *machine);

/*
 * Whether each package that the kernel lists has memory channels of its own, and so should be a
 * node. No means that one node is right for any number of them.
 */
enum nml_tristate nml_packages_have_memory(const struct nml_machine *machine);

/* Two cores with a higher one-way latency than this share no L3. Infinity if that is not known. */
double nml_slowest_shared_l3_ns(const struct nml_machine *machine);

struct nml_boost_support {
    enum nml_tristate present;
    /* The processor itself says so, in its flags. */
    bool certain;
    const char *bios_setting;
};

struct nml_boost_support nml_boost_support_of(const struct nml_machine *machine);
