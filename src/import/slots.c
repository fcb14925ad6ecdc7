#include "import/slots.h"

#include <errno.h>
#include <pthread.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define SMALLEST_DIMM_BYTES (64 * NML_MIB)
#define FASTEST_MTS 100000
#define MOST_SLOTS_IN_CHANNEL 3
#define MOST_SLOTS_IN_SOCKET 256
#define FEWEST_SERVER_SLOTS 4
#define MOST_GROUPS 3

enum meaning {
    SOCKET, /* counted from 0 or from 1, as the whole set shows */
    SOCKET_FROM_0,
    CHANNEL, /* with a second group: a controller, and the channel within it */
};

/*
 * For socket and for channel, the first row that matches counts. The locator comes first, since it
 * is what is printed on the board, and some firmware gets the bank wrong. "Node" is never a NUMA
 * node.
 */
static const struct {
    enum meaning meaning;
    bool in_bank;
    const char *pattern;
} namings[] = {
    {SOCKET, false, "^(CPU|PROC|SOCKET|P)[ _]?([0-9]+)"},    /* P1-DIMMA1, PROC 1 DIMM 3 */
    {SOCKET, false, "^(DIMM[ _]?P)([0-9]+)"},                /* DIMM_P0_A0 */
    {SOCKET_FROM_0, true, "^(SOCKET|P)[ _]?([0-9]+)"},       /* P0 CHANNEL A */
    {SOCKET, true, "^(CPU|PROC)[ _]?([0-9]+)"},              /* CPU 1 */
    {SOCKET_FROM_0, false, "^(DIMM)([0-9])[0-9][0-2]( |$)"}, /* Huawei's DIMM130 */
    {CHANNEL, false, "()DIMM[ _-]?([A-Z])[0-9]$"},           /* P1-DIMMA1, CPU1_DIMM_A1 */
    {CHANNEL, false, "()PU?[0-9]+_([A-Z])[0-9]$"},           /* DIMM_P0_A0, CPU0_A0 */
    {CHANNEL, false, "()_C([0-9A-F]+)D[0-9]$"},              /* CPU0_C0D0 */
    {CHANNEL, false, "()_DIMM([0-9])[A-C]$"},                /* P2_DIMM1A */
    {CHANNEL, false, "CONTROLLER([0-9]+)-CHANNEL([A-Z])"},
    {CHANNEL, false, "()CHANNEL[ _#]?([A-Z]|[0-9]+)"},
    {CHANNEL, true, "NODE[ _]?([0-9]+)[ _]CHANNEL[ _]?([0-9]+)"},
    {CHANNEL, true, "()CHANNEL[ _]?([A-Z]|[0-9]+)"},
    {CHANNEL, false, "()^DIMM[0-9]([0-9])[0-2]( |$)"},
};

static const char *known_text(const struct nml_phrase *text)
{
    static const char fillers[] = "Not Specified|Unknown|None|Other|<OUT OF SPEC>|<BAD INDEX>";

    return text->text[0] && !nml_string_has_word(fillers, "|", text->text) ? text->text : NULL;
}

static int known_speed(int64_t mts)
{
    return mts > 0 && mts < FASTEST_MTS ? (int)mts : NML_UNKNOWN;
}

int nml_add_slot(struct nml_machine *machine, const struct nml_slot_record *record)
{
    const bool filled = record->size_bytes != 0;
    struct nml_dimm *dimm;

    if ((record->size_bytes > 0 && record->size_bytes < SMALLEST_DIMM_BYTES) ||
        nml_string_has_word("Flash ROM EEPROM FEPROM EPROM", " ", record->type.text) ||
        nml_string_starts_with(record->type.text, "HBM") || strstr(record->locator.text, "CXL")) {
        return 0;
    }
    if (machine->dimms.count == NML_MOST_DIMMS) {
        return -ERANGE;
    }
    dimm = nml_record_add(&nml_dimm_schema, &machine->dimms);
    if (!dimm || nml_string_set(&dimm->locator, known_text(&record->locator)) < 0 ||
        nml_string_set(&dimm->bank, known_text(&record->bank)) < 0) {
        return -ENOMEM;
    }
    dimm->size_bytes = record->size_bytes <= 1024 * NML_GIB * 64 ? record->size_bytes : NML_UNKNOWN;
    if (!filled) {
        return 0;
    }
    dimm->persistent = record->persistent;
    dimm->ranks = record->ranks > 0 && record->ranks < 16 ? (int)record->ranks : NML_UNKNOWN;
    dimm->rated_mts = known_speed(record->rated_mts);
    dimm->speed_mts = known_speed(record->speed_mts);
    /* Older firmware gives the clock, half the transfer rate, which would look like a slow DIMM. */
    if (2 * dimm->speed_mts <= dimm->rated_mts + 2) {
        dimm->speed_mts = NML_UNKNOWN;
    }
    return nml_string_set(&dimm->type, known_text(&record->type));
}

static int apply_naming(size_t row, const regex_t *pattern, struct nml_dimm *dimm, int *least)
{
    const char *name = namings[row].in_bank ? dimm->bank : dimm->locator;
    const enum meaning meaning = namings[row].meaning;
    regmatch_t groups[MOST_GROUPS];
    int64_t number = 0;
    const char *digits;
    int lengths[MOST_GROUPS];

    if (!name || (meaning == CHANNEL ? dimm->channel != NULL : dimm->socket >= 0) ||
        regexec(pattern, name, MOST_GROUPS, groups, 0) != 0) {
        return 0;
    }
    for (size_t i = 0; i < MOST_GROUPS; i++) {
        lengths[i] = groups[i].rm_eo - groups[i].rm_so;
    }
    digits = name + groups[2].rm_so;
    if (meaning == CHANNEL) {
        return nml_string_set(&dimm->channel,
                              nml_phrase_of("%.*s%s%.*s", lengths[1], name + groups[1].rm_so,
                                            lengths[1] ? "." : "", lengths[2], digits)
                                  .text);
    }
    if (nml_string_take_number(&digits, &number) == 0 && number < NML_MAX_NODES) {
        dimm->socket = (int)number;
        *least = NML_MIN(*least, meaning == SOCKET ? dimm->socket : 0);
    }
    return 0;
}

/* Compiling takes far longer than matching, and a paste can have thousands of listings. */
static regex_t patterns[NML_COUNT(namings)];
static int compile_rc;

static void compile_patterns(void)
{
    for (size_t row = 0; compile_rc == 0 && row < NML_COUNT(namings); row++) {
        compile_rc =
            regcomp(&patterns[row], namings[row].pattern, REG_EXTENDED | REG_ICASE) ? -ENOMEM : 0;
    }
}

static int read_names(struct nml_dimms *dimms)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int least = 1;
    int rc;

    pthread_once(&once, compile_patterns);
    rc = compile_rc;
    NML_FOR_EACH (dimm, *dimms) {
        for (size_t row = 0; rc == 0 && row < NML_COUNT(namings); row++) {
            rc = apply_naming(row, &patterns[row], dimm, &least);
        }
    }
    NML_FOR_EACH (dimm, *dimms) {
        dimm->socket -= dimm->socket >= 0 ? least : 0;
    }
    return rc;
}

/* Dell's "B7", and "DIMM_B7" on its older boards: the letter is the socket. */
static int socket_by_letter(const struct nml_dimm *dimm)
{
    const char *name = dimm->locator ? dimm->locator : "";

    name += nml_string_starts_with(name, "DIMM_") ? strlen("DIMM_") : 0;
    return !dimm->bank && name[0] >= 'A' && name[0] <= 'H' && name[1] &&
                   !name[1 + strspn(name + 1, "0123456789")]
               ? name[0] - 'A'
               : NML_UNKNOWN;
}

/* The names were misread if some slots got no result, or a channel or socket got too many slots. */
static void drop_implausible(struct nml_dimms *dimms)
{
    const struct nml_dimm *run = dimms->items;
    bool sockets_valid = true;
    bool channels_valid = true;

    NML_FOR_EACH (dimm, *dimms) {
        run = dimm->socket == run->socket ? run : dimm;
        sockets_valid = sockets_valid && dimm->socket >= 0;
        channels_valid = channels_valid && dimm->channel && dimm - run < MOST_SLOTS_IN_SOCKET &&
                         nml_channel_of(dimms, dimm).slots <= MOST_SLOTS_IN_CHANNEL;
    }
    NML_FOR_EACH (dimm, *dimms) {
        if (!channels_valid) {
            free(dimm->channel);
            dimm->channel = NULL;
        }
        if (!sockets_valid) {
            dimm->socket = channels_valid ? NML_UNKNOWN : socket_by_letter(dimm);
        }
    }
}

/* On AMD's boards every locator is "DIMM 0" or "DIMM 1". */
static int name_by_banks(struct nml_dimms *dimms)
{
    bool ambiguous = false;
    int rc = 0;

    NML_FOR_EACH (dimm, *dimms) {
        for (const struct nml_dimm *other = dimms->items;
             !ambiguous && dimm->locator && other < dimm; other++) {
            ambiguous = other->locator && strcmp(dimm->locator, other->locator) == 0;
        }
    }
    NML_FOR_EACH (dimm, *dimms) {
        if (rc == 0 && ambiguous && dimm->bank && dimm->locator) {
            rc = nml_string_set(&dimm->locator,
                                nml_phrase_of("%s %s", dimm->bank, dimm->locator).text);
        }
    }
    return rc;
}

int nml_place_slots(struct nml_machine *machine)
{
    int rc;

    if (machine->dimms.count == 0) {
        return 0;
    }
    machine->dimms_listed = NML_ALL_SLOTS;
    rc = read_names(&machine->dimms);
    drop_implausible(&machine->dimms);
    return rc < 0 ? rc : name_by_banks(&machine->dimms);
}

bool nml_slots_seem_missing(const struct nml_dimms *dimms, bool start_known)
{
    const struct nml_dimm *first = dimms->items;
    const struct nml_dimm *last = first + dimms->count - 1;
    size_t in_first_socket = 0;
    size_t in_last_socket = 0;
    size_t in_later_sockets = 0;
    bool has_first_channel = false;

    NML_FOR_EACH (dimm, *dimms) {
        in_first_socket += dimm->socket == first->socket;
        in_last_socket += dimm->socket == last->socket;
        in_later_sockets += dimm->socket > 0;
        has_first_channel |=
            !dimm->channel || (dimm->socket == first->socket && strchr("Aa01", *dimm->channel));
    }
    /* Dell's smaller boards give the second socket fewer slots. */
    if (in_first_socket < in_last_socket ||
        (in_first_socket > in_last_socket && !(start_known && socket_by_letter(last) > 0)) ||
        in_later_sockets == dimms->count) {
        return true;
    }
    if (!start_known && (dimms->count < FEWEST_SERVER_SLOTS || !has_first_channel)) {
        return true;
    }
    /* Boards give a second slot to all channels, or to the first ones. */
    if (first->channel && dimms->count > 1) {
        const int first_slots = nml_channel_of(dimms, first).slots;
        const int last_slots = nml_channel_of(dimms, last).slots;

        return first_slots < last_slots ||
               (last_slots < first_slots &&
                (dimms->count - (size_t)last_slots) % (size_t)first_slots == 0 &&
                nml_channel_of(dimms, last - last_slots).slots == first_slots);
    }
    return false;
}
