#include "hardware/dimm_rates.h"

#include "base/string.h"
#include "hardware/platforms.h"

/* What DDR3 loses at 1.35 V. The list of slots does not give the voltage. */
#define DDR3_STEP_MTS 267

/* A lower figure is the clock in MHz, which some firmware gives for the rating too. */
static const struct {
    const char *type;
    int mts;
} slowest_rates[] = {{"DDR3", 800}, {"DDR4", 1600}, {"DDR5", 3200}};

/* A row applies from so many ranks and DIMMs in the channel. Unknown ranks may be any number. */
static const struct {
    /* A type of DIMM, or the name of a line of processors. */
    const char *subject;
    int ranks;
    int dimms_in_channel;
    int mts;
} caps[] = {
    {"DDR3", 4, 1, 1066},            /* PowerEdge C8220 and DL380p Gen8, in linuxhw/DMI */
    {"DDR3", 4, 2, 800},             /* ProLiant G7 and Gen8, Z420 and Z820, in linuxhw/DMI */
    {"EPYC 7001", 2, 1, 2400},       /* PowerEdge R7425, in linuxhw/DMI */
    {"EPYC 7002", 1, 1, 2933},       /* Recalled: chosen to keep the fabric's clock in step */
    {"EPYC 7002", 4, 2, 2666},       /* Recalled: LRDIMMs */
    {"EPYC 7003", 4, 2, 2666},       /* Recalled: LRDIMMs */
    {"EPYC 9005", 1, 1, 4800},       /* Recalled: boards that were made for the 9004 */
    {"Xeon Scalable 2", 1, 1, 2666}, /* PowerEdge T440, in linuxhw/DMI */
    {"Xeon Scalable 3", 1, 2, 2933}, /* Recalled: some boards */
    {"Xeon E-2100 and E-2200", 2, 2, 2400}, /* Recalled: unbuffered DIMMs */
    {"Xeon E-2300", 2, 1, 2933},            /* Recalled: unbuffered DIMMs */
};

int nml_assured_mts(const struct nml_machine *machine, const struct nml_dimm *dimm,
                    int dimms_in_channel)
{
    const struct nml_platform *platform = nml_platform_of(machine);
    const int top_mts = nml_top_mts(machine, dimms_in_channel);
    /* A shared channel may cost a DIMM with a lower rating as much as it costs the fastest. */
    const int loss_mts =
        platform->mts[0] - platform->mts[NML_MIN(dimms_in_channel, NML_MOST_DIMMS_IN_CHANNEL) - 1];
    int mts = NML_MIN(top_mts, dimm->rated_mts - loss_mts);

    for (size_t i = 0; i < NML_COUNT(slowest_rates); i++) {
        if (nml_string_compare(dimm->type, slowest_rates[i].type) == 0 &&
            dimm->speed_mts < slowest_rates[i].mts) {
            return 0;
        }
    }
    mts -= nml_string_compare(dimm->type, "DDR3") == 0 ? DDR3_STEP_MTS : 0;
    for (size_t i = 0; i < NML_COUNT(caps); i++) {
        if ((nml_string_compare(dimm->type, caps[i].subject) == 0 ||
             nml_string_compare(platform->name, caps[i].subject) == 0) &&
            (dimm->ranks < 0 || dimm->ranks >= caps[i].ranks) &&
            dimms_in_channel >= caps[i].dimms_in_channel) {
            mts = NML_MIN(mts, caps[i].mts);
        }
    }
    return NML_MAX(mts, 0);
}
