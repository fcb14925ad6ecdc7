#include "hardware/processors.h"

#include <math.h>
#include <string.h>

#include "hardware/platforms.h"
#include "model/host/topology.h"

#define ANY_MODEL 0, 0xff

/*
 * On AMD Zen and Hygon, latency is 15 to 50 ns between cores of one CCX, and 80 ns or more between
 * others. Source: the results published with nviennot/core-to-core-latency.
 */
#define FIRST_ZEN_FAMILY 0x17
#define SLOWEST_CCX_NS 80

/* On every processor whose dies have their own memory controllers: drivers/edac/amd64_edac.c. */
#define CHANNELS_PER_DIE 2

static const char by_channel[] =
    TR_LATER("In the BIOS, set DF options > Memory interleaving to Channel.");
static const char by_nps[] =
    TR_LATER("In the BIOS, set NUMA nodes per socket to NPS1, NPS2 or NPS4.");
static const char in_general[] =
    TR_LATER("In the BIOS, turn Node Interleaving off, or turn NUMA on.");

/* The first row that matches counts. */
static const struct nml_processor processors[] = {
    /* Two CCXs and two channels a die: drivers/edac/amd64_edac.c and published Hygon 7260 runs. */
    {"HygonGenuine", 0x18, 0, 3, 2, false, by_channel},
    {"HygonGenuine", 0x18, ANY_MODEL, 0, false, by_channel},
    /* EPYC 7001, which has the same dies: amd64_edac.c. */
    {"AuthenticAMD", 0x17, 1, 1, 2, false, by_channel},
    /* EPYC 7002 and later: Dell, "NUMA Configuration settings on AMD EPYC 2nd Generation". */
    {"AuthenticAMD", 0x17, 0x30, 0xff, 0, false, by_nps},
    {"AuthenticAMD", 0x19, ANY_MODEL, 0, false, by_nps},
    {"AuthenticAMD", 0x1a, ANY_MODEL, 0, false, by_nps},
    /* Xeons before Nehalem: model numbers from arch/x86/include/asm/intel-family.h. */
    {"GenuineIntel", 15, ANY_MODEL, 0, true, in_general},
    {"GenuineIntel", 6, 0, 0x17, 0, true, in_general},
    {"GenuineIntel", 6, 0x1d, 0x1d, 0, true, in_general},
};

/* Threadrippers with four dies, of which two have channels. */
static const char *const models_with_memoryless_dies[] = {"2970WX", "2990WX"};

const struct nml_processor *nml_processor_of(const struct nml_machine *machine)
{
    static const struct nml_processor other = {.interleave_remedy = in_general};

    for (size_t i = 0; machine->vendor && i < NML_COUNT(processors); i++) {
        const struct nml_processor *row = &processors[i];

        if (strcmp(row->vendor, machine->vendor) == 0 && row->family == machine->cpu_family &&
            row->first_model <= machine->cpu_model && machine->cpu_model <= row->last_model) {
            return row;
        }
    }
    return &other;
}

bool nml_is_vendor(const struct nml_machine *machine, const char *vendor)
{
    return machine->vendor && strcmp(machine->vendor, vendor) == 0;
}

bool nml_is_architecture(const struct nml_machine *machine, const char *architecture)
{
    return machine->architecture && strcmp(machine->architecture, architecture) == 0;
}

static bool is_amd_or_hygon(const struct nml_machine *machine)
{
    return nml_is_vendor(machine, "AuthenticAMD") || nml_is_vendor(machine, "HygonGenuine");
}

int nml_memory_dies_per_socket(const struct nml_machine *machine)
{
    return nml_processor_of(machine)->l3_groups_per_die > 0
               ? nml_platform_of(machine)->channels / CHANNELS_PER_DIE
               : 0;
}

bool nml_has_memoryless_dies(const struct nml_machine *machine)
{
    for (size_t i = 0; machine->model && i < NML_COUNT(models_with_memoryless_dies); i++) {
        if (strstr(machine->model, models_with_memoryless_dies[i])) {
            return true;
        }
    }
    return false;
}

bool nml_packages_have_memory(const struct nml_machine *machine, bool has_srat)
{
    /* Without an SRAT, Arm's packages may be clusters of one chip. Kunpeng's are real sockets. */
    if (nml_is_architecture(machine, "aarch64")) {
        return has_srat || nml_is_vendor(machine, "HiSilicon");
    }
    return !machine->architecture || nml_is_architecture(machine, "x86_64");
}

double nml_slowest_shared_l3_ns(const struct nml_machine *machine)
{
    return is_amd_or_hygon(machine) && machine->cpu_family >= FIRST_ZEN_FAMILY ? SLOWEST_CCX_NS
                                                                               : (double)INFINITY;
}

/* The flags are those of arch/x86/include/asm/cpufeatures.h. */
struct nml_boost_support nml_boost_support_of(const struct nml_machine *machine)
{
    struct nml_boost_support boost = {
        .present = is_amd_or_hygon(machine) ? NML_YES : NML_MAYBE,
        /* The kernel sets cpb on every Hygon: arch/x86/kernel/cpu/hygon.c. */
        .certain = machine->cpu_flags && !nml_is_vendor(machine, "HygonGenuine"),
        .bios_setting =
            nml_is_vendor(machine, "GenuineIntel") ? "Turbo Mode" : "Core Performance Boost",
    };

    if (nml_has_cpu_flag(machine, "ida") || nml_has_cpu_flag(machine, "cpb")) {
        boost.present = NML_YES;
    } else if (nml_has_cpu_flag(machine, "lahf_lm")) {
        /* These are x86's flags, and have neither. */
        boost.present = NML_NO;
    }
    return boost;
}
