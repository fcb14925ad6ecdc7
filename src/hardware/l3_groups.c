#include "hardware/l3_groups.h"

#include "base/units.h"
#include "hardware/processors.h"

#define DIES_OF_A_WHOLE_SOCKET 4

/* A core complex (CCX): the cores that share one L3. */
struct ccx {
    const char *vendor;
    const char *pattern;
    int family;
    int first_model;
    int last_model;
    int most_cores;
    /* 0 if no source was found. */
    int l3_mib;
    /* The groups of a socket that has all its chiplets. */
    int most_groups;
};

/*
 * The first row that matches counts. Sources: AMD's product specifications; the Zen generations in
 * arch/x86/kernel/cpu/amd.c; hwloc's topologies of a Hygon Dhyana and of EPYC 7402, 9654 and 9555.
 */
static const struct ccx designs[] = {
    {"HygonGenuine", "*", 0x18, 0x00, 0x03, 4, 8, 8},
    {"AuthenticAMD", "*EPYC 72[58]1*", 0x17, 0x00, 0x0f, 4, 4, 8},
    {"AuthenticAMD", "*", 0x17, 0x00, 0x0f, 4, 8, 8},
    {"AuthenticAMD", "*EPYC 7232P*", 0x17, 0x30, 0x3f, 4, 8, 16},
    {"AuthenticAMD", "*", 0x17, 0x30, 0x3f, 4, 16, 16},
    {"AuthenticAMD", "*EPYC 7??3X*", 0x19, 0x00, 0x0f, 8, 96, 8},
    {"AuthenticAMD", "*EPYC 7453*", 0x19, 0x00, 0x0f, 8, 16, 8},
    {"AuthenticAMD", "*", 0x19, 0x00, 0x0f, 8, 32, 8},
    {"AuthenticAMD", "*EPYC 9???X*", 0x19, 0x10, 0x1f, 8, 96, 12},
    {"AuthenticAMD", "*EPYC 9[12]24*", 0x19, 0x10, 0x1f, 8, 16, 12},
    {"AuthenticAMD", "*", 0x19, 0x10, 0x1f, 8, 32, 12},
    {"AuthenticAMD", "*", 0x19, 0xa0, 0xaf, 8, 0, 16},
    {"AuthenticAMD", "*", 0x1a, 0x00, 0x0f, 8, 32, 16},
    {"AuthenticAMD", "*", 0x1a, 0x10, 0x1f, 16, 32, 12},
};

/* NULL for a guest, whose caches the hypervisor makes up, and for desktops, whose sizes vary. */
static const struct ccx *ccx_of(const struct nml_machine *machine)
{
    const bool server = nml_is_model(machine, "*EPYC*") || nml_is_model(machine, "*Hygon*") ||
                        nml_is_model(machine, "*Threadripper*");

    for (size_t i = 0; server && machine->virtual_machine != NML_YES && i < NML_COUNT(designs);
         i++) {
        const struct ccx *row = &designs[i];

        if (nml_is_vendor(machine, row->vendor) && row->family == machine->cpu_family &&
            row->first_model <= machine->cpu_model && machine->cpu_model <= row->last_model &&
            nml_is_model(machine, row->pattern)) {
            return row;
        }
    }
    return NULL;
}

int nml_fewest_l3_groups(const struct nml_machine *machine)
{
    const struct nml_counts *counts = &machine->counts;
    const struct ccx *ccx = ccx_of(machine);

    if (!ccx || counts->packages < 1 || counts->cores < counts->packages) {
        return 0;
    }
    return counts->packages * (1 + (counts->cores / counts->packages - 1) / ccx->most_cores);
}

/* The size of one group does not tell how many there are, unless the processor must have all. */
static bool has_all_groups(const struct nml_machine *machine, const struct ccx *ccx)
{
    /* EPYC 7001 and Hygon 7000 keep both groups of each die, however few cores they have. */
    return nml_memory_dies_per_socket(machine) == DIES_OF_A_WHOLE_SOCKET ||
           nml_fewest_l3_groups(machine) == machine->counts.packages * ccx->most_groups;
}

int nml_l3_group_count(const struct nml_machine *machine)
{
    const struct ccx *ccx = ccx_of(machine);
    const int64_t group_bytes = ccx ? ccx->l3_mib * NML_MIB : 0;
    const int fewest = nml_fewest_l3_groups(machine);
    const struct nml_l3_summary *l3 = &machine->l3;
    int64_t groups = 0;

    if (machine->counts.l3_groups >= 0 || group_bytes == 0) {
        return machine->counts.l3_groups;
    }
    if (l3->total_bytes > 0 && l3->total_bytes % group_bytes == 0) {
        groups = l3->total_bytes / group_bytes;
    } else if (l3->total_bytes < 0 && l3->group_bytes == group_bytes && fewest > 0 &&
               has_all_groups(machine, ccx)) {
        groups = (int64_t)machine->counts.packages * ccx->most_groups;
    }
    /* What does not fit the cores is a misprint, or a processor that the table has wrong. */
    return groups >= NML_MAX(fewest, 1) && groups <= (fewest ? machine->counts.cores : NML_MAX_CPUS)
               ? (int)groups
               : NML_UNKNOWN;
}
