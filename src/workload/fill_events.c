/* The codes come from Linux's tools/perf/pmu-events. tests/system/events.sh checks them. */
#include "workload/fill_events.h"

#include <linux/perf_event.h>
#include <string.h>

/* clang-format off */
#define RAW(event, umask) {PERF_TYPE_RAW, (umask) << 8 | (event), false}
/* clang-format on */

static const struct nml_fill_event zen2[] = {
    {NML_OWN_L2, RAW(0x43, 0x01), "ls_refills_from_sys.ls_mabresp_lcl_l2"},
    {NML_LOCAL_CACHE, RAW(0x43, 0x02), "ls_refills_from_sys.ls_mabresp_lcl_cache"},
    {NML_LOCAL_MEMORY, RAW(0x43, 0x08), "ls_refills_from_sys.ls_mabresp_lcl_dram"},
    {NML_REMOTE_CACHE, RAW(0x43, 0x10), "ls_refills_from_sys.ls_mabresp_rmt_cache"},
    {NML_REMOTE_MEMORY, RAW(0x43, 0x40), "ls_refills_from_sys.ls_mabresp_rmt_dram"},
    {0},
};

static const struct nml_fill_event zen3[] = {
    {NML_OWN_L2, RAW(0x43, 0x01), "ls_dmnd_fills_from_sys.lcl_l2"},
    {NML_OWN_L3, RAW(0x43, 0x02), "ls_dmnd_fills_from_sys.int_cache"},
    {NML_OTHER_L3, RAW(0x43, 0x04), "ls_dmnd_fills_from_sys.ext_cache_local"},
    {NML_LOCAL_MEMORY, RAW(0x43, 0x08), "ls_dmnd_fills_from_sys.mem_io_local"},
    {NML_REMOTE_CACHE, RAW(0x43, 0x10), "ls_dmnd_fills_from_sys.ext_cache_remote"},
    {NML_REMOTE_MEMORY, RAW(0x43, 0x40), "ls_dmnd_fills_from_sys.mem_io_remote"},
    {0},
};

static const struct nml_fill_event zen4[] = {
    {NML_OWN_L2, RAW(0x43, 0x01), "ls_dmnd_fills_from_sys.local_l2"},
    {NML_OWN_L3, RAW(0x43, 0x02), "ls_dmnd_fills_from_sys.local_ccx"},
    {NML_OTHER_L3, RAW(0x43, 0x04), "ls_dmnd_fills_from_sys.near_cache"},
    {NML_LOCAL_MEMORY, RAW(0x43, 0x08), "ls_dmnd_fills_from_sys.dram_io_near"},
    {NML_REMOTE_CACHE, RAW(0x43, 0x10), "ls_dmnd_fills_from_sys.far_cache"},
    {NML_REMOTE_MEMORY, RAW(0x43, 0x40), "ls_dmnd_fills_from_sys.dram_io_far"},
    {NML_EXTENSION_MEMORY, RAW(0x43, 0x80), "ls_dmnd_fills_from_sys.alternate_memories"},
    {0},
};

static const struct nml_fill_event xeon[] = {
    {NML_OWN_L2, RAW(0xd1, 0x02), "mem_load_retired.l2_hit"},
    {NML_OWN_L3, RAW(0xd1, 0x04), "mem_load_retired.l3_hit"},
    {NML_LOCAL_MEMORY, RAW(0xd3, 0x01), "mem_load_l3_miss_retired.local_dram"},
    {NML_REMOTE_CACHE, RAW(0xd3, 0x04), "mem_load_l3_miss_retired.remote_hitm"},
    {NML_REMOTE_CACHE, RAW(0xd3, 0x08), "mem_load_l3_miss_retired.remote_fwd"},
    {NML_REMOTE_MEMORY, RAW(0xd3, 0x02), "mem_load_l3_miss_retired.remote_dram"},
    {0},
};

static const struct nml_fill_event arm[] = {
    {NML_BEYOND_L1, RAW(0x03, 0x00), "l1d_cache_refill"},
    {NML_BEYOND_L2, RAW(0x17, 0x00), "l2d_cache_refill"},
    {NML_BEYOND_L3, RAW(0x37, 0x00), "ll_cache_miss_rd"},
    {NML_BEYOND_SOCKET, RAW(0x31, 0x00), "remote_access"},
    {0},
};

/* The first row that matches counts. */
static const struct {
    const char *vendor;
    int family;
    int first_model;
    int last_model;
    bool assumed;
    const struct nml_fill_event *events;
} processors[] = {
    /* Zen 1 is not in perf's tables; LIKWID gives it these codes. Hygon began from Zen 1. */
    {"AuthenticAMD", 0x17, 0x00, 0x2f, true, zen2},
    {"HygonGenuine", 0x18, 0x00, 0xff, true, zen2},
    {"AuthenticAMD", 0x17, 0x30, 0xff, false, zen2},
    {"AuthenticAMD", 0x19, 0x00, 0x0f, false, zen3},
    {"AuthenticAMD", 0x19, 0x20, 0x2f, false, zen3},
    {"AuthenticAMD", 0x19, 0x40, 0x5f, false, zen3},
    {"AuthenticAMD", 0x19, 0x00, 0xff, false, zen4},
    /* Zen 5; the rest of its family is newer. */
    {"AuthenticAMD", 0x1a, 0x00, 0x2f, false, zen4},
    {"AuthenticAMD", 0x1a, 0x40, 0x4f, false, zen4},
    {"AuthenticAMD", 0x1a, 0x60, 0x7f, false, zen4},
    {"AuthenticAMD", 0x1a, 0x00, 0xff, true, zen4},
    /* Skylake to Cooper Lake; Ice Lake; Sapphire, Emerald and Granite Rapids. */
    {"GenuineIntel", 6, 0x55, 0x55, false, xeon},
    {"GenuineIntel", 6, 0x6a, 0x6a, false, xeon},
    {"GenuineIntel", 6, 0x6c, 0x6c, false, xeon},
    {"GenuineIntel", 6, 0x8f, 0x8f, false, xeon},
    {"GenuineIntel", 6, 0xcf, 0xcf, false, xeon},
    {"GenuineIntel", 6, 0xad, 0xae, false, xeon},
};

struct nml_fill_events nml_fill_events_of(const struct nml_machine *machine)
{
    if (machine->architecture && strcmp(machine->architecture, "aarch64") == 0) {
        return (struct nml_fill_events){.items = arm, .optional = true};
    }
    for (size_t i = 0; machine->vendor && i < NML_COUNT(processors); i++) {
        if (strcmp(machine->vendor, processors[i].vendor) == 0 &&
            machine->cpu_family == processors[i].family &&
            machine->cpu_model >= processors[i].first_model &&
            machine->cpu_model <= processors[i].last_model) {
            return (struct nml_fill_events){processors[i].events, processors[i].assumed,
                                            processors[i].events == xeon, false};
        }
    }
    return (struct nml_fill_events){0};
}
