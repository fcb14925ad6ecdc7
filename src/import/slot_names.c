#include "import/slot_names.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/host/slot_name.h"

#define MOST_SLOTS_IN_CHANNEL 3

/* Patterns as in model/host/slot_name.h. Every named slot must match, and the first row counts. */
struct naming {
    const char *locator;
    const char *bank;
    /* Of sockets. Otherwise they count from 1, unless one is 0. */
    bool from_0;
};

/* The locator comes first: it is what is printed on the board, and some firmware errs in the bank.
 */
static const struct naming socket_namings[] = {
    /* Supermicro's P1-DIMMA1, HPE's PROC 1 DIMM 3, Gigabyte's DIMM_P0_A0, Dell's DIMM5_CPU0 */
    {"CPU s*|PROC s*|SOCKET s*|Ps*|DIMM Ps_*|*_CPU s|Cs_DIMM#", "*", false},
    {"DIMMxyz|DIMMxyz_*", "*", true},         /* Huawei's DIMM130 */
    {"*", "Ps_*|SOCKET s*| SYS MB Ps", true}, /* AMD's P0 CHANNEL A, Sun's /SYS/MB/P0 */
    {"*", "*CPU s*|PROC s*", false},          /* Lenovo's CPU 1 */
    /* Elsewhere a "node" may be a memory controller, as in ASUS's NODE 3. */
    {"NODE s_*", "*", true},                     /* AMI's Node1_Dimm4 */
    {"*", "*NODE s CHANNEL*|NODEs_BANK#", true}, /* Intel's NODE 1 CHANNEL 3 DIMM 0 */
};

static const struct naming locator_namings[] = {
    /* P1-DIMMA1, DIMM_A1, DIMM_P0_A0, CPU0_A0, DDR4_A1, MEMORY A0, CPU0_DIMM_A */
    {"*DIMM cp|*DIMM c_p|DIMM P#_cp|CPU #_cp|P#_cp|DDR#_cp|MEMORY cp|*_DIMM_c", "*", false},
    {"CONTROLLER n CHANNEL c|CONTROLLER n CHANNEL c DIMM p", "*", false},
    /* ChannelA-DIMM0, Tyan's P0_UMC0_CH_A0 and P0-ChD-DIMM0, Fujitsu's DIMM CHA3, Inspur's CHA_0 */
    {"*CHANNEL c|*CHANNEL c DIMM p*|*CH c p|*CH c p_*|*CH c DIMM p", "*", false},
    /* SOCKET 0 CHANNEL 1 DIMM 0, Inspur's CPU0_C1D0, Intel's CPU0 CH1/D0, Huawei's DIMM130 J45 */
    {"*CHANNEL n|*CHANNEL n DIMM p*|*_CnDp|*_CcDp|*_CHn Dp|DIMMxyz|DIMMxyz_*", "*", false},
    /* In "1A" the letter is the channel on Supermicro's X9, and the digit on its X8 and H8. */
    {"*DIMM zc", "*CHANNEL*", false},
    {"P#_DIMMyq|P#_yq|NODE#_yq", "*", false},
    {"DIMMyq", "BANK *", false},
    {"DIMM_zc|DIMMz_c", "*", false}, /* Fujitsu's DIMM-1A, Dell's DIMM1_A */
};

static const struct naming bank_namings[] = {
    /* P0 CHANNEL A, CHAN A DIMM 1, Dell's CPU0ChA, Lenovo's CPU1_A0, HP's A */
    {"DIMM p|*", "*CHANNEL c DIMM p|*CHAN c DIMM p|*CHANNEL c|CPU#CHc|P#_CH_c|CPU#_cp|c", false},
    {"*", "*CHANNEL n DIMM p|*CHANNEL n", false},
    {"*", "*NODE n CHANNEL n DIMM p", false}, /* a socket with several controllers */
    {"*", "P#_BANKn", false},                 /* Supermicro's X8DAH */
};

struct slot {
    struct nml_dimm *dimm;
    /* The locator, less the bank that was put before it. */
    const char *locator;
    /* The socket that was settled on, and the rest by the naming being tried. */
    struct nml_slot_name parts;
};

struct slots {
    struct slot *items;
    size_t count;
};

static int compare_names(const void *left, const void *right)
{
    const struct slot *a = left;
    const struct slot *b = right;
    const int order = nml_string_compare(a->locator, b->locator);

    return order ? order : nml_string_compare(a->dimm->bank, b->dimm->bank);
}

static int compare_channels(const struct slot *a, const struct slot *b)
{
    return a->dimm->socket != b->dimm->socket ? a->dimm->socket - b->dimm->socket
                                              : strcmp(a->parts.channel, b->parts.channel);
}

static int compare_places(const void *left, const void *right)
{
    const struct slot *a = left;
    const struct slot *b = right;
    int order = compare_channels(a, b);

    order = order ? order : a->parts.position - b->parts.position;
    return order ? order : (int)(a->dimm - b->dimm);
}

static bool all_match(const struct naming *naming, struct slots *slots)
{
    NML_FOR_EACH (slot, *slots) {
        slot->parts = NML_NO_SLOT_NAME;
        if (!nml_slot_name_matches(naming->locator, slot->locator, &slot->parts) ||
            !nml_slot_name_matches(naming->bank, slot->dimm->bank, &slot->parts)) {
            return false;
        }
    }
    return true;
}

static void set_sockets(struct slots *slots, bool from_0)
{
    NML_FOR_EACH (slot, *slots) {
        from_0 = from_0 || slot->parts.socket == 0;
    }
    NML_FOR_EACH (slot, *slots) {
        slot->dimm->socket = slot->parts.socket - !from_0;
    }
}

static bool read_sockets(struct slots *slots)
{
    for (size_t row = 0; row < NML_COUNT(socket_namings); row++) {
        if (all_match(&socket_namings[row], slots)) {
            set_sockets(slots, socket_namings[row].from_0);
            return true;
        }
    }
    return false;
}

/* Sorts the slots by their places, and counts the channels; 0 if the names were misread. */
static size_t count_channels(struct slots *slots, bool repeated)
{
    const struct slot *first = slots->items;
    size_t channels = 1;

    qsort(slots->items, slots->count, sizeof(*slots->items), compare_places);
    for (const struct slot *slot = first + 1; slot < slots->items + slots->count; slot++) {
        if (compare_channels(first, slot) != 0) {
            first = slot;
            channels++;
        } else if (slot - first >= MOST_SLOTS_IN_CHANNEL ||
                   (!repeated && slot->parts.position >= 0 &&
                    slot->parts.position == slot[-1].parts.position)) {
            return 0;
        }
    }
    return channels;
}

static size_t find_channels(const struct naming *namings, size_t count, struct slots *slots,
                            bool repeated)
{
    size_t channels = 0;

    for (size_t row = 0; channels == 0 && row < count; row++) {
        channels = all_match(&namings[row], slots) ? count_channels(slots, repeated) : 0;
    }
    return channels;
}

static int set_channels(const struct slots *slots)
{
    const struct slot *first = slots->items;
    int rc = 0;

    NML_FOR_EACH (slot, *slots) {
        first = compare_channels(first, slot) == 0 ? first : slot;
        slot->dimm->position = (int)(slot - first);
        rc = rc < 0 ? rc : nml_string_set(&slot->dimm->channel, slot->parts.channel);
    }
    return rc;
}

/* Whether slots that are being tried as one channel were placed in different ones. */
static bool splits_a_channel(const struct slots *slots)
{
    for (const struct slot *slot = slots->items + 1; slot < slots->items + slots->count; slot++) {
        if (compare_channels(slot - 1, slot) == 0 &&
            strcmp(slot[-1].dimm->channel, slot->dimm->channel) != 0) {
            return true;
        }
    }
    return false;
}

static int read_channels(struct slots *slots, bool repeated, const char **fault)
{
    const size_t by_locator =
        find_channels(locator_namings, NML_COUNT(locator_namings), slots, repeated);
    const int rc = by_locator > 0 ? set_channels(slots) : 0;
    const size_t by_bank = find_channels(bank_namings, NML_COUNT(bank_namings), slots, repeated);

    if (repeated && by_locator + by_bank > 0) {
        *fault = "it lists a slot more than once";
    } else if (rc == 0 && by_locator > 0 && by_bank == by_locator && splits_a_channel(slots)) {
        *fault = "its locators and its banks disagree on which slots share a channel";
    }
    return by_locator == 0 && by_bank > 0 ? set_channels(slots) : rc;
}

/* On AMD's boards every locator is "DIMM 0" or "DIMM 1". *repeated: the bank does not help. */
static int name_by_banks(struct slots *slots, bool *repeated)
{
    bool ambiguous = false;

    qsort(slots->items, slots->count, sizeof(*slots->items), compare_names);
    for (const struct slot *slot = slots->items + 1; slot < slots->items + slots->count; slot++) {
        if (slot->locator && nml_string_compare(slot[-1].locator, slot->locator) == 0) {
            ambiguous = true;
            *repeated = *repeated || compare_names(slot - 1, slot) == 0;
        }
    }
    NML_FOR_EACH (slot, *slots) {
        struct nml_dimm *dimm = slot->dimm;
        char *name;

        if (ambiguous && dimm->bank && slot->locator && slot->locator == dimm->locator) {
            if (asprintf(&name, "%s %s", dimm->bank, dimm->locator) < 0) {
                return -ENOMEM;
            }
            free(dimm->locator);
            dimm->locator = name;
            slot->locator = name + strlen(dimm->bank) + 1;
        }
    }
    return 0;
}

static void forget(char **text)
{
    free(*text);
    *text = NULL;
}

static bool begins_with_bank(const struct nml_dimm *dimm)
{
    return nml_string_starts_with(dimm->locator, dimm->bank) &&
           dimm->locator[strlen(dimm->bank)] == ' ';
}

/* AMI's firmware writes NO DIMM over the names of an empty slot, or over its bank alone. */
static void collect_named(struct nml_dimms *dimms, struct slots *slots)
{
    bool named_by_banks = true;

    NML_FOR_EACH (dimm, *dimms) {
        if (dimm->locator && nml_string_starts_with(dimm->locator, "NO DIMM")) {
            forget(&dimm->locator);
        }
        if (nml_string_compare(dimm->bank, "NO DIMM") == 0) {
            forget(&dimm->bank);
        }
        if (dimm->locator || dimm->bank) {
            slots->items[slots->count++] = (struct slot){dimm, dimm->locator, NML_NO_SLOT_NAME};
        }
        named_by_banks =
            named_by_banks && (!dimm->locator || !dimm->bank || begins_with_bank(dimm));
    }
    NML_FOR_EACH (slot, *slots) {
        if (named_by_banks && slot->locator && slot->dimm->bank) {
            slot->locator += strlen(slot->dimm->bank) + 1;
        }
    }
}

static int read_names(struct nml_dimms *dimms, struct slots *slots, const char **fault)
{
    /* Dell's B7, and DIMM_B7 on its older boards. A channel would not have so many slots. */
    static const struct naming dell = {"l#|DIMM_l#", "", true};
    bool repeated = false;
    bool has_sockets;
    int rc = name_by_banks(slots, &repeated);

    NML_FOR_EACH (dimm, *dimms) {
        forget(&dimm->channel);
        dimm->socket = dimm->position = NML_UNKNOWN;
        dimm->channel_assumed = NML_MAYBE;
    }
    has_sockets = read_sockets(slots);
    rc = rc < 0 ? rc : read_channels(slots, repeated, fault);
    if (!has_sockets && !slots->items->dimm->channel && all_match(&dell, slots)) {
        set_sockets(slots, dell.from_0);
    }
    return rc;
}

int nml_read_slot_names(struct nml_dimms *dimms, const char **fault)
{
    struct slots slots = {calloc(dimms->count + 1, sizeof(*slots.items)), 0};
    int rc = 0;

    *fault = NULL;
    if (!slots.items) {
        return -ENOMEM;
    }
    collect_named(dimms, &slots);
    if (slots.count > 0) {
        rc = read_names(dimms, &slots, fault);
    }
    free(slots.items);
    return rc;
}
