#include "hardware/processors.h"

#include <fnmatch.h>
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

/* Dunnington, the last Xeon on a shared bus, has six cores and no SMT. */
#define MOST_CORES_ON_A_BUS 6
/*
 * Without a PPTT, older kernels take the clusters of one Arm chip for packages. The largest
 * clusters, recalled to be ThunderX's, have 16 cores.
 */
#define MOST_CORES_IN_ARM_CLUSTER 16
#define MOST_ARM_SOCKETS 4
#define ARM_SERVER_CHANNELS 8

static const char by_channel[] =
    TR_LATER("In the BIOS, set DF options > Memory interleaving to Channel.");
static const char by_nps[] =
    TR_LATER("In the BIOS, set NUMA nodes per socket to NPS1, NPS2 or NPS4.");
static const char in_general[] =
    TR_LATER("In the BIOS, turn Node Interleaving off, or turn NUMA on.");
static const char unless_a_mac[] = TR_LATER(
    "In the BIOS, turn Node Interleaving off, or turn NUMA on. A Mac Pro has no such setting.");

#define DIES .l3_groups_per_die = 2
#define BUS .shares_a_bus = true, .never_had_aes = true
#define NO_AES .never_had_aes = true

/* The first row that matches counts. No machine in linuxhw/LsCPU has AES where a row denies it. */
static const struct nml_processor processors[] = {
    /* Two CCXs and two channels a die: drivers/edac/amd64_edac.c and published Hygon 7260 runs. */
    {"HygonGenuine", 0x18, 0, 3, DIES, .interleave_remedy = by_channel},
    {"HygonGenuine", 0x18, ANY_MODEL, .interleave_remedy = by_channel},
    /* EPYC 7001, which has the same dies: amd64_edac.c. */
    {"AuthenticAMD", 0x17, 1, 1, DIES, .interleave_remedy = by_channel},
    /* EPYC 7002 and later: Dell, "NUMA Configuration settings on AMD EPYC 2nd Generation". */
    {"AuthenticAMD", 0x17, 0x30, 0xff, .interleave_remedy = by_nps},
    {"AuthenticAMD", 0x19, ANY_MODEL, .interleave_remedy = by_nps},
    {"AuthenticAMD", 0x1a, ANY_MODEL, .interleave_remedy = by_nps},
    /* Opterons before Bulldozer. */
    {"AuthenticAMD", 0x0f, ANY_MODEL, NO_AES, .interleave_remedy = in_general},
    {"AuthenticAMD", 0x10, ANY_MODEL, NO_AES, .interleave_remedy = in_general},
    /* Xeons before Nehalem: model numbers from arch/x86/include/asm/intel-family.h. */
    {"GenuineIntel", 15, ANY_MODEL, BUS, .interleave_remedy = in_general},
    {"GenuineIntel", 6, 0, 0x17, BUS, .interleave_remedy = in_general},
    {"GenuineIntel", 6, 0x1d, 0x1d, BUS, .interleave_remedy = in_general},
    /* Nehalem and Westmere-EP, from the same file. Mac Pros with two sockets have these. */
    {"GenuineIntel", 6, 0x1a, 0x1a, NO_AES, .interleave_remedy = unless_a_mac},
    {"GenuineIntel", 6, 0x1e, 0x1f, NO_AES, .interleave_remedy = in_general},
    {"GenuineIntel", 6, 0x2c, 0x2c, .interleave_remedy = unless_a_mac},
    {"GenuineIntel", 6, 0x2e, 0x2e, NO_AES, .interleave_remedy = in_general},
};

/* The Xeons on a shared bus again, for inputs without a family: their names in linuxhw/LsCPU. */
static const char *const models_on_a_bus[] = {
    "*Xeon(TM)*",
    "*Xeon(R) CPU 51[0-9][0-9] *",
    "*Xeon(R) CPU [ELX][57][1-4][0-9][0-9] *",
};

/* The first row that matches counts. Patterns are for uname -m, the vendor, or the model. */
static const struct {
    const char *pattern;
    enum nml_architecture architecture;
} architectures[] = {
    {"x86*", NML_X86},
    {"i[3-6]86", NML_X86},
    {"*Itanium*", NML_OTHER_ARCHITECTURE},
    {"GenuineIntel", NML_X86},
    {"*AMD*", NML_X86},
    {"Hygon*", NML_X86},
    {"CentaurHauls", NML_X86},
    {"*Xeon*", NML_X86},
    {"aarch64*", NML_ARM},
    {"arm*", NML_ARM},
    {"HiSilicon*", NML_ARM},
    {"*Kunpeng*", NML_ARM},
    {"*Neoverse*", NML_ARM},
    {"*Ampere*", NML_ARM},
    {"Phytium*", NML_ARM},
    {"*s390*", NML_IBM_Z},
    {"POWER*", NML_OTHER_ARCHITECTURE},
    {"Loongson*", NML_OTHER_ARCHITECTURE},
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

static bool matches(const char *pattern, const char *name)
{
    return name && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

bool nml_is_model(const struct nml_machine *machine, const char *pattern)
{
    return matches(pattern, machine->model);
}

enum nml_architecture nml_architecture_of(const struct nml_machine *machine)
{
    for (size_t i = 0; i < NML_COUNT(architectures); i++) {
        const char *pattern = architectures[i].pattern;

        if (machine->architecture
                ? matches(pattern, machine->architecture)
                : matches(pattern, machine->vendor) || matches(pattern, machine->model)) {
            return architectures[i].architecture;
        }
    }
    if (machine->architecture) {
        return NML_OTHER_ARCHITECTURE;
    }
    if (nml_has_cpu_flag(machine, "lahf_lm")) {
        return NML_X86;
    }
    return nml_has_cpu_flag(machine, "asimd") ? NML_ARM : NML_ARCHITECTURE_UNKNOWN;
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

/* CPUs stand in for cores that are unknown. 0 if both are. */
static int cores_per_package(const struct nml_counts *counts)
{
    const int cores = counts->cores > 0 ? counts->cores : counts->cpus;

    return cores > 0 && counts->packages > 0 ? cores / counts->packages : 0;
}

static enum nml_tristate x86_packages_have_memory(const struct nml_machine *machine)
{
    if (machine->vendor && machine->cpu_family > 0 && machine->cpu_model >= 0) {
        return nml_tristate_of(!nml_processor_of(machine)->shares_a_bus);
    }
    for (size_t i = 0; i < NML_COUNT(models_on_a_bus); i++) {
        if (nml_is_model(machine, models_on_a_bus[i])) {
            return NML_NO;
        }
    }
    return is_amd_or_hygon(machine) || nml_platform_of(machine)->name ||
                   nml_is_model(machine, "*Opteron*") ||
                   cores_per_package(&machine->counts) > MOST_CORES_ON_A_BUS
               ? NML_YES
               : NML_MAYBE;
}

static bool are_arm_packages_chips(const struct nml_machine *machine)
{
    const int cores = cores_per_package(&machine->counts);
    const bool server = nml_is_vendor(machine, "HiSilicon") || nml_is_model(machine, "*Kunpeng*") ||
                        nml_platform_of(machine)->channels >= ARM_SERVER_CHANNELS;

    /* A server part with few cores is a guest, unless it is known not to be. */
    return cores > MOST_CORES_IN_ARM_CLUSTER ||
           (server && machine->counts.packages <= MOST_ARM_SOCKETS &&
            (cores == 0 || machine->virtual_machine == NML_NO));
}

enum nml_tristate nml_packages_have_memory(const struct nml_machine *machine)
{
    switch (nml_architecture_of(machine)) {
    case NML_X86:
        return x86_packages_have_memory(machine);
    case NML_ARM:
        return are_arm_packages_chips(machine) ? NML_YES : NML_MAYBE;
    case NML_IBM_Z:
        /* Linux has one node there: arch/s390/kernel/numa.c. */
        return NML_NO;
    default:
        return NML_MAYBE;
    }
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
