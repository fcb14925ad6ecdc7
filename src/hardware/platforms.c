#include "hardware/platforms.h"

#include <fnmatch.h>

/*
 * The first row that matches counts. Channels come from the source beside each group.
 *
 * The rates are the lowest that any model of the row is sold with, so that a slow model raises no
 * alarm. They are recalled from the makers' specifications and have not been checked against
 * them, which is why a finding that rests on them is only likely.
 */
static const struct nml_platform platforms[] = {
    /* Two channels a die: drivers/edac/amd64_edac.c. Dies: published runs of the 5280 and 7260. */
    {"*Hygon*7[123][0-9][0-9]*", 8, 2400, 1866},
    {"*Hygon*5[123][0-9][0-9]*", 4, 2400, 1866},
    /* amd64_edac.c. These four have the bandwidth of four channels, however many are filled. */
    {"*EPYC 72[3578]2*", 4, 2933, 2666},
    {"*EPYC 7??1*", 8, 2400, 1866},
    {"*EPYC 7??[23]*", 8, 2933, 2666},
    {"*EPYC 9??[45]*", 12, 4800, 3600},
    /* Sandy Bridge to Broadwell: drivers/edac/sb_edac.c. */
    {"*E5-[124]6??*", 4, 0, 0},
    /* Skylake and Cascade Lake: drivers/edac/skx_common.h. */
    {"*Gold 62?2V*", 6, 2400, 2400},
    {"*Platinum 8[12]??*", 6, 2666, 2666},
    {"*Gold 6[12]??*", 6, 2666, 2666},
    {"*Gold 5[12]??*", 6, 2400, 2400},
    {"*Silver 4[12]??*", 6, 2400, 2400},
    {"*Bronze 3[12]??*", 6, 2133, 2133},
    /* Cooper Lake: skx_common.h. */
    {"*Xeon*[568]3??H*", 6, 2666, 2666},
    /* Ice Lake, Sapphire and Emerald Rapids: drivers/edac/i10nm_base.c. */
    {"*Platinum 83??*", 8, 2933, 2933},
    {"*Gold 63??*", 8, 2666, 2666},
    {"*Gold 53??*", 8, 2666, 2666},
    {"*Silver 43??*", 8, 2666, 2666},
    {"*Platinum 8[45]??*", 8, 4800, 4400},
    {"*Gold [56][45]??*", 8, 4000, 4000},
    {"*Silver 4[45]??*", 8, 4000, 4000},
    /* Xeon 6: intel/PerfSpect, internal/cpus/cpus.go. */
    {"*Xeon(R) 69??[PE]*", 12, 0, 0},
    {"*Xeon(R) 6[57]??[PE]*", 8, 0, 0},
    /* The parts with 48 and 64 cores: WikiChip. */
    {"*Kunpeng?920-[46][48]*", 8, 2933, 2666},
};

const struct nml_platform *nml_platform_of(const struct nml_machine *machine)
{
    static const struct nml_platform other = {0};

    for (size_t i = 0; machine->model && i < NML_COUNT(platforms); i++) {
        if (fnmatch(platforms[i].model, machine->model, FNM_CASEFOLD) == 0) {
            return &platforms[i];
        }
    }
    return &other;
}
