/* What the fields of lscpu's summary say about the machine, whether they come as text or JSON. */
#pragma once

#include "import/paste.h"
#include "import/tools/lscpu/lscpu_keys.h"

/* Starts as {0}. */
struct nml_lscpu_summary {
    bool seen[NML_LSCPU_KEY_COUNT];
    /* Only where `seen` is set. */
    int64_t numbers[NML_LSCPU_KEY_COUNT];
    struct nml_idset nodes;
    struct nml_idset node_cpus;
    bool several_kinds;
    struct nml_phrase bios_model;
};

/* Whether the summary has this field already. */
bool nml_lscpu_has(const struct nml_lscpu_summary *summary, const struct nml_lscpu_field *field);

/* Whether it has, and so the field belongs to another listing, not to another kind of core. */
bool nml_lscpu_excludes(const struct nml_paste *paste, const struct nml_lscpu_summary *summary,
                        const struct nml_lscpu_field *field);

/* How many CPUs the field's list can have at most, going by the fields before it; or NML_UNKNOWN.
 */
int nml_lscpu_cpus_left(const struct nml_lscpu_summary *summary, enum nml_lscpu_key key);

int nml_lscpu_add(struct nml_paste *paste, struct nml_lscpu_summary *summary,
                  const struct nml_lscpu_field *field);
int nml_lscpu_conclude(struct nml_paste *paste, const struct nml_lscpu_summary *summary);
