#include "hardware/processors.h"

#include <math.h>
#include <string.h>

#define ANY_MODEL 0, 0xff

/*
 * From Zen on, AMD's and Hygon's cores of one CCX are 15 to 50 ns apart, and others 80 ns or more:
 * the results published with nviennot/core-to-core-latency.
 */
#define FIRST_ZEN_FAMILY 0x17
#define SLOWEST_CCX_NS 80

static const char by_channel[] = TR_LATER("set DF options > Memory interleaving to Channel");
static const char by_nps[] = TR_LATER("set NUMA nodes per socket to NPS1, NPS2 or NPS4");
static const char in_general[] = TR_LATER("turn Node Interleaving off, or NUMA on");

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
    static const struct nml_processor other = {.interleave_setting = in_general};

    for (size_t i = 0; machine->vendor && i < NML_COUNT(processors); i++) {
        const struct nml_processor *row = &processors[i];

        if (strcmp(row->vendor, machine->vendor) == 0 && row->family == machine->cpu_family &&
            row->first_model <= machine->cpu_model && machine->cpu_model <= row->last_model) {
            return row;
        }
    }
    return &other;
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

double nml_slowest_shared_l3_ns(const struct nml_machine *machine)
{
    const bool is_zen = machine->vendor && machine->cpu_family >= FIRST_ZEN_FAMILY &&
                        nml_string_has_word("AuthenticAMD HygonGenuine", " ", machine->vendor);

    return is_zen ? SLOWEST_CCX_NS : (double)INFINITY;
}
