#include "hardware/platforms.h"

#include <fnmatch.h>
#include <string.h>

static const char ark[] = "Intel ARK";
static const char amd[] = "AMD's product specifications";
static const char perfspect[] = "intel/PerfSpect, internal/cpus/cpus.go";
static const char dmi[] = "machines in linuxhw/DMI";
static const char hygon[] = "a report on Hygon's product lines that cites its prospectus";
static const char graviton[] = "aws/aws-graviton-getting-started";
static const char recalled[] = "recalled";

/* clang-format off */
#define READS(low, high) .low_percent = (low), .high_percent = (high)
#define LATENCY(low, high, limit) .low_ns = (low), .high_ns = (high), .limit_ns = (limit)
#define REMOTE(low, high) .low_remote_ratio = (low), .high_remote_ratio = (high)
#define LINK(low, high) .low_remote_gbs = (low), .high_remote_gbs = (high)
#define CORE(low, high) .low_core_gbs = (low), .high_core_gbs = (high)
#define CCD(low, high, groups, cores) \
    .low_ccd_gbs = (low), .high_ccd_gbs = (high), .ccd_l3_groups = (groups), .ccd_cores = (cores)
#define LINE(called, matching) .name = (called), .patterns = (matching)
#define HEALTHY(name, from, ...) static const struct nml_healthy name = {.source = (from), __VA_ARGS__}

/* Most ranges rest on one to five machines. A core's rate is an estimate, except up to
 * Cascade Lake and EPYC 7002, and on ThunderX2. */
HEALTHY(nehalem, "AnandTech, Magny-Cours review", LATENCY(81, 81, 120));
HEALTHY(xeon_7500, "AnandTech, Dell R810 review", LATENCY(160, 160, 240));
HEALTHY(e5, "RRZE-HPC/kerncraft; hpcleuven/VscDocumentation; intel/svr-info",
        READS(87, 94), LATENCY(62, 92, 120), REMOTE(1.4, 2.5), LINK(25, 31), CORE(8, 16));
HEALTHY(skylake, "RRZE-HPC/kerncraft; FDio/csit; intel/svr-info",
        READS(80, 96), LATENCY(71, 81, 120), REMOTE(1.6, 1.8), LINK(34, 51), CORE(11, 15));
HEALTHY(cooper_lake, "as Cascade Lake",
        READS(80, 96), LATENCY(71, 81, 120), CORE(11, 15), .borrowed = true);
HEALTHY(ice_lake, "hpcleuven/VscDocumentation; a published run of a Gold 6342",
        READS(76, 86), LATENCY(74, 89, 120), REMOTE(1.6, 1.8), LINK(55, 55), CORE(9, 20));
HEALTHY(sapphire_rapids, "intel/svr-info; intel/PerfSpect; mars-research/DRAMHiT",
        READS(77, 90), LATENCY(92, 112, 160), REMOTE(2.1, 2.1), LINK(92, 127), CORE(9, 20));
/* HBM has 138 ns, and adds to the DIMMs' latency where it is their cache. */
HEALTHY(xeon_max, "mars-research/DRAMHiT",
        READS(77, 90), LATENCY(112, 138, 200), REMOTE(2.1, 2.1), LINK(92, 127), CORE(9, 20));
/* A socket that is one node mixes its dies, which have 131, 157 and 182 ns. */
HEALTHY(granite_rapids, "intel/PerfSpect; Chips and Cheese on Xeon 6",
        READS(73, 92), LATENCY(118, 131, 190), CORE(9, 20));
HEALTHY(sierra_forest, "intel/PerfSpect", READS(65, 65), LATENCY(129, 129, 160), CORE(4, 12));
HEALTHY(opteron, "AnandTech, Magny-Cours review", LATENCY(98, 113, 160));
HEALTHY(naples, "RRZE-HPC/kerncraft", READS(87, 87), .limit_ns = 160, CORE(20, 28),
        .dies_have_memory = true);
HEALTHY(rome, "kvcache-ai/ktransformers, pull 2175; AnandTech, Rome review",
        READS(66, 72), LATENCY(113, 134, 160), CORE(20, 28), CCD(37, 37, 2, 8));
HEALTHY(milan, "as EPYC 7002 and 9004; the rate of a CCD is recalled",
        READS(66, 80), LATENCY(106, 134, 160), CORE(20, 50), CCD(40, 50, 1, 8), .borrowed = true);
HEALTHY(genoa, "mars-research/DRAMHiT; a published run of a 9224",
        READS(77, 80), LATENCY(106, 113, 160), REMOTE(1.9, 1.9), CORE(20, 50), CCD(50, 100, 1, 8));
HEALTHY(bergamo, "as EPYC 9004",
        READS(77, 80), LATENCY(106, 113, 160), CORE(20, 50), CCD(50, 100, 2, 16), .borrowed = true);
HEALTHY(turin, "Chips and Cheese on the 9355P; owners' notes on the 9955WX",
        READS(96, 96), LATENCY(115, 126, 160), CORE(20, 62), CCD(62, 100, 1, 16));
/* lat_mem_rd gives the low end, and MLC the high one. */
HEALTHY(dhyana, "plantegg.github.io, on the 7260, 7280 and 7380",
        LATENCY(107, 159, 180), REMOTE(1.6, 2.7), .dies_have_memory = true);
HEALTHY(kunpeng, "plantegg.github.io", LATENCY(117, 117, 160), REMOTE(1.7, 1.9));
HEALTHY(s2500, "plantegg.github.io", LATENCY(150, 150, 225), REMOTE(2.8, 3.3));
HEALTHY(sunway, "plantegg.github.io", LATENCY(215, 215, 320), REMOTE(1.3, 1.3));
HEALTHY(neoverse_n1, "Arm's learning path on memory; NVIDIA's Arm HPC developer kit guide",
        READS(82, 83), LATENCY(96, 96, 160), CORE(8, 25));
/* These shares are STREAM triad's. */
HEALTHY(grace, "NVIDIA/grace-cpu-benchmarking-guide", READS(80, 95), CORE(8, 50));
HEALTHY(thunder_x2, "RRZE-HPC/kerncraft", READS(77, 77), CORE(7.9, 7.9));

/* The first row that matches counts. Rates with two and three DIMMs are mostly recalled. */
static const struct nml_platform platforms[] = {
    {LINE("Hygon 7100 or 7200", "*Hygon*7[12][0-9][0-9]*"), 8, {2666, 2133}, hygon, &dhyana},
    {LINE("Hygon 7300", "*Hygon*73[0-9][0-9]*"), 8, {3200, 2666}, hygon, &dhyana},
    {LINE("Hygon 7490", "*Hygon*7490*"), 12, {4800}, "press reports"},
    {LINE("Hygon 5100 or 5200", "*Hygon*5[12][0-9][0-9]*"), 4, {2666, 2133}, hygon, &dhyana},
    {LINE("Hygon 5300", "*Hygon*53[0-9][0-9]*"), 4, {3200}, hygon, &dhyana},
    {LINE("Hygon 3000", "*Hygon*3[1-4][0-9][0-9]*"), 2, {0}, recalled, .recalled = true},

    {LINE("EPYC 7001", "*EPYC 7??1*"), 8, {2666, 1866}, amd, &naples,
     {{"* 72[568]1*|* 73[057]1*|* 74[05]1*|* 7501*", 2400}}},
    /* AMD rates these at 85.3 GB/s. */
    {LINE("EPYC 7002", "*EPYC 72[3578]2*"), 8, {3200, 2933}, amd, &rome, .enough_channels = 4},
    {LINE("EPYC 7002", "*EPYC 7??2*"), 8, {3200, 2933}, amd, &rome},
    {LINE("EPYC 7003", "*EPYC 7??3*"), 8, {3200, 2933}, amd, &milan},
    {LINE("EPYC 97x4", "*EPYC 97?4*"), 12, {4800, 3600}, amd, &bergamo},
    {LINE("EPYC 9004", "*EPYC 9??4*|*EPYC 9V33X*"), 12, {4800, 3600}, amd, &genoa},
    {LINE("EPYC 9005", "*EPYC 9??5*"), 12, {6000, 4000}, perfspect, &turin},
    {LINE("EPYC 8004", "*EPYC 8??4*"), 6, {4800, 3600}, "press reports", &bergamo},
    {LINE("EPYC 4004", "*EPYC 4??4*"), 2, {5200, 3600}, recalled, .recalled = true},
    {LINE("EPYC 4005", "*EPYC 4??5*"), 2, {5600, 3600}, recalled, .recalled = true},
    {LINE("EPYC 3000", "*EPYC 3[34]?1*"), 4, {2666}, recalled, .recalled = true},
    {LINE("EPYC 3000", "*EPYC 3??1*"), 2, {2133}, recalled, .recalled = true},
    {LINE("Threadripper PRO 3000", "*Threadripper PRO 39*"), 8, {3200}, amd, &rome},
    {LINE("Threadripper PRO 5000", "*Threadripper PRO 59*"), 8, {3200}, amd, &milan},
    /* A TRX50 board wires four channels. */
    {LINE("Threadripper PRO 7000", "*Threadripper PRO 79*"), 8, {5200}, recalled, &genoa, .recalled = true},
    {LINE("Threadripper PRO 9000", "*Threadripper PRO 99*"), 8, {6400}, "owners' notes", &turin},
    {LINE("Threadripper 1000", "*Threadripper 19*"), 4, {2666}, amd},
    {LINE("Threadripper 2000", "*Threadripper 29*"), 4, {2933}, amd},
    {LINE("Threadripper 3000", "*Threadripper 39*"), 4, {3200}, amd},
    {LINE("Threadripper 7000", "*Threadripper 79*"), 4, {5200}, recalled, .recalled = true},
    {LINE("Threadripper 9000", "*Threadripper 99*"), 4, {6400}, recalled, .recalled = true},
    {LINE("Opteron 6100", "*Opteron* 61?? *"), 4, {1333, 1333}, "Dell's R815 technical guide", &opteron},
    {LINE("Opteron 6200 or 6300", "*Opteron* 6[23]?? *|*Opteron* 63??P *"), 4, {1600, 1333}, "Dell's R815 technical guide"},
    {LINE("Opteron 4000", "*Opteron* 4[123]?? *"), 2, {1333, 1333}, recalled, .recalled = true},
    {LINE("Opteron 3000 or X3000", "*Opteron* 3[23]?? *|*Opteron* X3???*"), 2, {0}, recalled, .recalled = true},
    {LINE("Opteron 1200 to 8300", "*Opteron* [128][23]?? *"), 2, {0}, recalled, .recalled = true},
    {LINE("Ryzen", "*Ryzen [3579] *"), 2, {0}, recalled, .recalled = true},
    {LINE("Opteron 2400 or 8400", "*Opteron* [28]4?? *"), 2, {0}, recalled, &opteron, .recalled = true},

    {LINE("Xeon 5500", "*Xeon* [EXLW]55[0-9][0-9] *"), 3, {1333, 1066, 800}, ark, &nehalem,
     {{"* E550[2-7] *|* L5506 *", 800}, {"* [EL]55?? *", 1066}}},
    {LINE("Xeon 5600", "*Xeon* [EXL]56[0-9][0-9] *"), 3, {1333, 1066, 800}, ark, &nehalem,
     {{"* E56[0-3]? *|* E5640 *|* L5609 *|* L5630 *|* X5647 *", 1066}}},
    {LINE("Xeon W3500 or W3600", "*Xeon* W3[56][0-9][0-9] *"), 3, {1333}, ark, NULL,
     {{"* W35[0-6]? *|* W3670 *", 1066}}},
    {LINE("Xeon 3400", "*Xeon* [XL]34[0-9][0-9] *"), 2, {1333}, ark, NULL, {{"* L3406 *", 1066}}},
    {LINE("Xeon E3 v6", "*E3-1[25]*v6*"), 2, {2400, 2400}, ark},
    {LINE("Xeon E3 v5", "*E3-1[25]*v5*"), 2, {2133, 2133}, ark},
    {LINE("Xeon E3 v2 to v4", "*E3-1[12]*v[234]*"), 2, {1600, 1600}, ark},
    {LINE("Xeon E3", "*E3-12*|*Xeon* E312*"), 2, {1333, 1333}, ark},
    {LINE("Xeon E-2100 or E-2200", "*Xeon* E-2[12]??*"), 2, {2666, 2666}, ark},
    {LINE("Xeon E-2300", "*Xeon* E-23??*"), 2, {3200, 2933}, ark},
    {LINE("Xeon E-2400", "*Xeon* E-24??*|*Xeon(R) 63??P*"), 2, {4000, 3600}, recalled, .recalled = true},
    {LINE("Xeon E5-2400", "*E5-[12]4??*"), 3, {1600, 1333}, ark, &e5,
     {{"*-240[37]*v2*", 1333}, {"*-[12]40[37]*", 1066}, {"*-24[2-4]? 0 *|*-24[2-4]?L*|*-1410 0 *", 1333}}},
    {LINE("Xeon E5 v4", "*E5-[124]6*v4*"), 4, {2400, 2133, 1600}, ark, &e5,
     {{"*-260[389]*|*-4610*", 1866}, {"*-2637*", 2400}, {"*-26[1-3]?*|*-2640*|*-160?*|*-46[2-4]?*", 2133}}},
    {LINE("Xeon E5 v3", "*E5-[124]6*v3*"), 4, {2133, 1866, 1600}, ark, &e5,
     {{"*-260[39]*|*-4610*", 1600}, {"*-2637*", 2133}, {"*-26[0-3]?*|*-2640*|*-160?*|*-46[2-4]?*", 1866}}},
    {LINE("Xeon E5 v2", "*E5-[124]6*v2*"), 4, {1866, 1600, 1066}, ark, &e5,
     {{"*-[24]60?*|*-2618L*", 1333}, {"*-2637*", 1866},
      {"*-26[23]?*|*-2640*|*-2650L*|*-2651*|*-46[12]0*|*-1607*", 1600}}},
    {LINE("Xeon E5", "*E5-[124]6??*"), 4, {1600, 1333, 800}, ark, &e5,
     {{"*-[124]60?*", 1066}, {"*-26[234]0*|*-46[12]0*", 1333}}},
    /* The links to the buffer chips limit these, and lockstep halves that. */
    {LINE("Xeon E7", "*Xeon* E7-*"), 0, {0}, ark, .slots_irrelevant = true},
    {LINE("Xeon 6500 or 7500", "*Xeon* [XEL][67]5[0-9][0-9] *"), 0, {0}, ark, &xeon_7500,
     .slots_irrelevant = true},
    {LINE("Xeon W-1200", "*Xeon* W-12??*"), 2, {2933}, ark, NULL, {{"*-1250*", 2666}}},
    {LINE("Xeon W-1300", "*Xeon* W-13??*"), 2, {3200}, ark},
    {LINE("Xeon W-2100 or W-2200", "*Xeon* W-2[12]??*"), 4, {2933}, ark, &skylake,
     {{"*-210?*", 2400}, {"*-21??*|*-2223*", 2666}}},
    {LINE("Xeon W-3100 or W-3200", "*Xeon* W-3[12]??*"), 6, {2933}, ark, &skylake,
     {{"*-3175X*|*-322[35]*", 2666}}},
    {LINE("Xeon W-3300", "*Xeon* W-33??*"), 8, {3200}, ark, &ice_lake},
    {LINE("Xeon w-2400 or w-2500", "*Xeon* w[357]-2[45]??*"), 4, {4800, 4400}, ark, &sapphire_rapids,
     {{"* w3-*", 4400}}},
    {LINE("Xeon w-3400 or w-3500", "*Xeon* w[579]-3[45]??*"), 8, {4800, 4400}, ark, &sapphire_rapids,
     {{"* w5-34[23]3*", 4400}}},
    {LINE("Xeon D-1500 or D-1600", "*Xeon* D-1[56]??*"), 2, {2133}, ark, NULL,
     {{"*-1529*", 1600}, {"*-15[12]3N*|*-1623N*", 1866}}},
    /* A few have three channels. */
    {LINE("Xeon D-1700 or D-1800", "*Xeon* D-1[78]??*"), 2, {2400}, ark},
    {LINE("Xeon D-2100", "*Xeon* D-21??*"), 4, {2133}, ark},
    {LINE("Xeon D-2700 or D-2800", "*Xeon* D-2[78]??*"), 4, {2666}, ark},
    {LINE("Xeon Platinum 9200", "*Platinum 92??*"), 12, {2933}, ark},
    {LINE("Xeon Scalable 1", "*Platinum 81??*|*Gold [56]1??*|*Silver 41??*|*Bronze 31??*"), 6, {2666, 2666},
     ark, &skylake, {{"*Bronze*", 2133}, {"* 5122*", 2666}, {"*Silver*|*Gold 5*", 2400}}},
    {LINE("Xeon Scalable 2", "*Platinum 82??*|*Gold [56]2??*|*Silver 42??*|*Bronze 32??*"), 6, {2933, 2666},
     ark, &skylake, {{"*Bronze*", 2133}, {"*Silver*|* 62?2V*", 2400}, {"*Gold 521?*|*Gold 5220*", 2666}}},
    {LINE("Xeon Scalable 3", "*Xeon* [568]3??H*"), 6, {3200, 2933}, ark, &cooper_lake,
     {{"*Gold 5*", 2666}, {"*Gold 6*|* 8356H*", 2933}}},
    {LINE("Xeon Scalable 3", "*Platinum 83??*|*Gold [56]3??*|*Silver 43??*"), 8, {3200, 3200}, ark, &ice_lake,
     {{"*Silver*|* 5318N*|* 633[08]N*", 2666}, {"*Gold 5*|* 6330*|* 8351N*|* 8352V*", 2933}}},
    {LINE("Xeon Max", "*Xeon* Max 94??*"), 8, {4800, 4400}, ark, &xeon_max},
    {LINE("Xeon Scalable 4", "*Platinum 84??*|*Gold [56]4??*|*Silver 44??*|*Bronze 34??*"), 8, {4800, 4400},
     ark, &sapphire_rapids,
     {{"*Bronze*|*Silver*|* 54[0-3][38]N*|* 6403N*|* 6428N*", 4000}, {"*Gold 5*|* 6430*|* 64??N*", 4400}}},
    {LINE("Xeon Scalable 5", "*Platinum 85??*|*Gold [56]5??*|*Silver 45??*|*Bronze 35??*"), 8, {5600, 4400},
     ark, &sapphire_rapids,
     {{"*Bronze*|*Silver*", 4400}, {"*Gold 5*|* 653[04]*|* 8571N*|* 8581V*|* 8592V*|* 8558U*", 4800},
      {"*Gold*|* 8558 *|* 8562Y*", 5200}}},
    {LINE("Xeon 6900P", "*Xeon* 69??P*"), 12, {6400}, perfspect, &granite_rapids},
    {LINE("Xeon 6900E", "*Xeon* 69??E*"), 12, {6400}, perfspect, &sierra_forest},
    /* The edge parts share these names, and have four or eight channels. */
    {LINE("Xeon 6 for the edge", "*Xeon* 6[57]??P-B*"), 0, {0}, recalled},
    {LINE("Xeon 6500P or 6700P", "*Xeon* 6[57]??P*"), 8, {6400, 5200}, perfspect, &granite_rapids},
    {LINE("Xeon 6700E", "*Xeon* 67??E*"), 8, {6400, 5200}, perfspect, &sierra_forest,
     {{"* 6710E*|* 6731E*|* 6746E*", 5600}}},
    /* Small servers have these. From the 10th generation on, Cores differ in their channels. */
    {LINE("Core X", "*Core(TM) i7-[3-7][89]?0[KX]*|*Core(TM) i7-3820 *|*Core(TM) i7-9800X*|*Core(TM) i9-*0X*"), 4, {0},
     recalled, .recalled = true},
    {LINE("Core i3 to i9", "*Core(TM) i[3579]-[2-9]??? *|*Core(TM) i[3579]-[2-9]???[EFKST]*|*Core(TM) i3 CPU 5?0 *"), 2, {0},
     recalled, .recalled = true},
    {LINE("Pentium or Celeron G", "*Pentium(R)* G[0-9]*|*Celeron(R)* G[0-9]*"), 2, {0}, recalled, .recalled = true},
    {LINE("Pentium D1500", "*Pentium(R)* D15??*"), 2, {0}, recalled, .recalled = true},

    {LINE("Kunpeng 920", "*Kunpeng?920-[46][48]*|*Kunpeng 920 [57]2[56]0*"), 8, {2933, 2666}, "WikiChip",
     &kunpeng},
    {LINE("Kunpeng 920", "*Kunpeng 920 32[12][01]*|*Kunpeng 920 5220*|*Kunpeng?920-32*"), 4, {2933, 2666},
     "Chips and Cheese on the Kunpeng 920", &kunpeng},
    /* lscpu's names, which do not tell the parts with four channels from those with eight. */
    {LINE("Kunpeng 920", "Kunpeng-920 |TaiShan-v110 "), 0, {2933, 2666}, "WikiChip", &kunpeng},
    {LINE("Ampere Altra", "*Altra*"), 8, {3200, 2933}, perfspect, &neoverse_n1},
    {LINE("AmpereOne M", "*AmpereOne*M *"), 12, {5600}, perfspect, .recalled = true},
    {LINE("AmpereOne", "*AmpereOne*"), 8, {5200, 4400}, perfspect},
    {LINE("NVIDIA Grace", "*Grace*"), 0, {0}, "NVIDIA/grace-cpu-benchmarking-guide", &grace,
     .soldered_gbs = {512, 360}, .slots_irrelevant = true},
    {LINE("Graviton2", "*Graviton2*"), 8, {3200}, graviton, &neoverse_n1},
    {LINE("Graviton3", "*Graviton3*"), 8, {4800}, graviton},
    {LINE("Graviton4", "*Graviton4*"), 12, {5600}, graviton},
    {LINE("Phytium FT-2000+", "*FT-2000+*"), 8, {2666}, dmi},
    {LINE("Phytium S2500", "*S2500*"), 8, {3200}, "press reports", &s2500},
    {LINE("Phytium FT-2000/4 or D2000", "*FT*2000/4*|*D2000*"), 2, {0}, recalled, .recalled = true},
    {LINE("ThunderX2", "*ThunderX2*"), 8, {2666}, "RRZE-HPC/kerncraft", &thunder_x2},
    {LINE("Sunway 3231", "*SW*3231*|*Sunway*3231*"), 0, {0}, "plantegg.github.io", &sunway},
};
/* clang-format on */

/* A pattern may end in a space, to mean the end of a word. */
static bool matches(const char *patterns, const char *model)
{
    const struct nml_phrase name = nml_phrase_of("%s ", model);

    while (*patterns) {
        const int length = (int)strcspn(patterns, "|");

        if (fnmatch(nml_phrase_of("%.*s", length, patterns).text, name.text, FNM_CASEFOLD) == 0) {
            return true;
        }
        patterns += length + (patterns[length] == '|');
    }
    return false;
}

static const struct nml_platform other;

static const struct nml_platform *find_platform(const char *model)
{
    for (size_t i = 0; i < NML_COUNT(platforms); i++) {
        if (matches(platforms[i].patterns, model)) {
            return &platforms[i];
        }
    }
    return &other;
}

const struct nml_platform *nml_platform_of(const struct nml_machine *machine)
{
    /* A search tries over a hundred patterns, and a fleet's hosts mostly have one model. */
    static _Thread_local struct nml_phrase last_model;
    static _Thread_local const struct nml_platform *last = &other;

    if (!machine->model) {
        return &other;
    }
    if (strcmp(last_model.text, machine->model) != 0) {
        last_model = nml_phrase_of("%s", machine->model);
        last = find_platform(machine->model);
    }
    return last;
}

int nml_top_mts(const struct nml_machine *machine, int dimms_in_channel)
{
    const struct nml_platform *platform = nml_platform_of(machine);
    const int mts =
        platform->mts[NML_MIN(NML_MAX(dimms_in_channel, 1), NML_MOST_DIMMS_IN_CHANNEL) - 1];

    for (size_t i = 0; i < NML_COUNT(platform->slower) && platform->slower[i].patterns; i++) {
        if (matches(platform->slower[i].patterns, machine->model)) {
            return NML_MIN(mts, platform->slower[i].mts);
        }
    }
    return mts;
}

int nml_useful_channels(const struct nml_platform *platform)
{
    return platform->enough_channels > 0 ? platform->enough_channels : platform->channels;
}
