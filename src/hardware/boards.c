#include "hardware/boards.h"

#include <fnmatch.h>
#include <string.h>

#include "model/host/slot_name.h"

#define MOST_SOCKETS 16
#define MOST_SLOTS_IN_SOCKET 32

/* Patterns as in model/host/slot_name.h. */
struct naming {
    const char *locator;
    const char *bank;
};

static const struct naming dell = {"l#|DIMM_l#", "|CPU s|@p"};
static const struct naming dell_tower = {"DIMM#_CPUs", ""};
static const struct naming hpe = {"PROC s DIMM #", ""};
/* Up to G7, and on AMD's Gen8, a letter gives the order. */
static const struct naming hp_lettered = {"PROC s DIMM #@|DIMM#@", "|BANKp"};
static const struct naming hp_tower = {"CPUs DIMM#", "|CPUs"};
static const struct naming lenovo = {"DIMM_#", "CPU_s"};
static const struct naming ibm = {"DIMM #", "BANK p|NODE s BANK p"};
static const struct naming thinkstation = {"CPUs_DIMM_#", "NODE p"};
static const struct naming ami = {"NODEs_DIMM#|CPUs_DIMM#", "NODEs_BANKp|CPUs_BANKp|NODE_p"};
static const struct naming sun = {"*_D#", " SYS MB Ps|BANKp"};
static const struct naming any = {"*DIMM #|*DIMM #_*|D#|*_D#|@#", "*"};

static const char dmi[] = "how the machines in linuxhw/DMI are filled";
static const char perfspect[] = "intel/PerfSpect, internal/extract/dimm.go";

/* Firmware that lists the numbers out of order, as in 1, 5, 3, 7, goes channel by channel. */
static const char as_listed[] = "";

/* clang-format off */
#define READ(from) .source = (from)
#define ASSUMED(from) .source = (from), .assumed = true
#define PAIRS_OF_8 "1,2 3,4 6,5 8,7"
#define PAIRS_OF_12 "1,2 3,4 5,6 8,7 10,9 12,11"
#define PAIRS_OF_16 "1,2 3,4 5,6 7,8 10,9 12,11 14,13 16,15"
#define THREES_OF_9 "3,2,1 6,5,4 9,8,7"
#define THREES_OF_12 "1,2,3 4,5,6 9,8,7 12,11,10"
#define DELL_8 "1,5 2,6 3,7 4,8"
#define DELL_16 "1,9 2,10 3,11 4,12 5,13 6,14 7,15 8,16"
#define DELL_12 "1,7 2,8 3,9 4,10 5,11 6,12"

/* The first row counts that has the names, the processor's channels and a socket's slots. */
static const struct board {
    const struct naming *naming;
    /* Each channel's slots in the order of filling, counted from 1. NULL: one slot a channel. */
    const char *layout;
    const char *source;
    /* The rule is recalled, or inferred from a few machines. */
    bool assumed;
    /* If not NULL, a shell pattern for the processor's line. */
    const char *line;
} boards[] = {
    {&dell, "1,3 2,4", READ("the manual of Dell's four-slot E3 servers")},
    {&dell, "1,3,5 2,4,6", ASSUMED(dmi)},
    {&dell, "1,4 2 3", READ(dmi)},
    {&dell, "1,4 2,5 3,6", READ("Dell's R610 guide")},
    {&dell, "1,4,7 2,5,8 3,6,9", READ("rasdaemon's labels")},
    {&dell, DELL_8, ASSUMED(dmi), .line = "Opteron*"},
    {&dell, DELL_8, READ("Dell's 13G manuals")},
    {&dell, "1,5,9 2,6,10 3,7,11 4,8,12", READ("Dell's 12G and 13G manuals; rasdaemon's labels")},
    {&dell, "1,7 2,8 3 4,9 5,10 6", ASSUMED("recalled, of the R440, R540 and T440")},
    {&dell, DELL_12, READ("Dell's R740xd manual")},
    {&dell, DELL_16, READ("Dell's XC750xa manual"), .line = "Xeon Scalable 3"},
    {&dell, DELL_16, ASSUMED("recalled, of 16G and of the EPYC servers")},
    {&dell, NULL, READ("Dell's R6615 manual")},
    {&dell_tower, DELL_8, READ(dmi)},
    {&dell_tower, DELL_12, READ(dmi)},
    {&dell_tower, NULL, READ(dmi)},

    {&hpe, "1,2 3,4", READ(perfspect), .line = "Xeon E3 v[56]"},
    {&hpe, "2,1 4,3", READ(dmi), .line = "Xeon E3*"},
    {&hpe, "1,2 3,4", READ(perfspect)},
    {&hpe, "1,2 3,4 5,6", READ("HP's DL360e Gen8 guide")},
    {&hpe, THREES_OF_9, READ(dmi)},
    {&hpe, PAIRS_OF_8, READ("HP's SL210t guide")},
    {&hpe, THREES_OF_12, READ(dmi)},
    {&hpe, "1 2 3,4 6,5 7 8", ASSUMED("recalled, of Gen10")},
    {&hpe, PAIRS_OF_12, READ(dmi)},
    {&hpe, PAIRS_OF_16, READ(perfspect)},
    {&hpe, NULL, ASSUMED("recalled, of Gen11"), .line = "EPYC*"},
    {&hpe, NULL, READ(perfspect)},
    {&hp_lettered, "3,2,1 6,5,4", ASSUMED(dmi)},
    {&hp_lettered, "2,1 4,3 6,5", READ(dmi)},
    {&hp_lettered, THREES_OF_9, READ(dmi)},
    {&hp_lettered, "1,2 3,4 5,6 7,8", ASSUMED("recalled, of the BL685c G7")},
    {&hp_lettered, "1,3,2 4,6,5 7,9,8 10,12,11", ASSUMED("recalled, of the DL385p Gen8")},
    {&hp_tower, "1,2 3,4 5,6", ASSUMED(dmi)},
    {&hp_tower, PAIRS_OF_8, ASSUMED(dmi)},
    {&hp_tower, PAIRS_OF_12, ASSUMED(dmi)},

    {&lenovo, "1,2 3,4", ASSUMED(dmi)},
    {&lenovo, THREES_OF_12, READ(dmi)},
    {&lenovo, "1 2 3,4 6,5 7 8", READ("Lenovo's SR570 guide")},
    {&lenovo, PAIRS_OF_12, READ(dmi)},
    {&lenovo, PAIRS_OF_16, READ("Lenovo's SR680a V3 guide")},
    {&lenovo, NULL, READ("Lenovo's SR550, SD630 V2 and SR655 V3 guides")},
    {&ibm, "1,2,3 4,5,6", ASSUMED(dmi)},
    {&ibm, "1,2 3,4 5,6", ASSUMED(dmi), .line = "Xeon E5-2400"},
    {&ibm, "3,2,1 6,5,4 8,7", ASSUMED(dmi)},
    {&ibm, THREES_OF_9, ASSUMED(dmi)},
    {&ibm, THREES_OF_12, READ(dmi)},
    {&thinkstation, PAIRS_OF_8, ASSUMED(dmi)},
    {&thinkstation, "3,7 5 1 4,8 6 2", ASSUMED(dmi)},

    {&ami, "1,2 3,4 5,6", ASSUMED(dmi)},
    {&ami, "1,2 3,4 5,6 7,8", ASSUMED(dmi)},
    {&ami, "1,2,3 4,5,6 7,8,9 10,11,12", ASSUMED(dmi)},
    {&sun, THREES_OF_9, ASSUMED(dmi)},
    {&sun, PAIRS_OF_8, ASSUMED(dmi)},
    {&sun, THREES_OF_12, ASSUMED(dmi)},
    {&any, NULL, ASSUMED("a board seldom doubles a channel while it leaves one out")},
    {&any, as_listed, ASSUMED(dmi)},
};
/* clang-format on */

struct place {
    int channel;
    int position;
};

struct layout {
    /* By the slot's number, from 0. */
    struct place places[MOST_SLOTS_IN_SOCKET];
    int slots;
    int channels;
};

/* A socket's slots, by their numbers. */
struct socket {
    struct nml_dimm *slots[MOST_SLOTS_IN_SOCKET];
    int first_number;
    int count;
};

static struct layout one_slot_each(int slots)
{
    struct layout layout = {.slots = slots, .channels = slots};

    for (int i = 0; i < slots; i++) {
        layout.places[i].channel = i;
    }
    return layout;
}

/* Within a channel, the lowest number comes first. No slots if the list is in order. */
static struct layout layout_as_listed(const struct socket *socket, int channels)
{
    struct layout layout = {.channels = channels};
    const int depth = socket->count / channels;
    int filled[MOST_SLOTS_IN_SOCKET] = {0};
    int rises = 0;

    if (socket->count % channels != 0 || depth > NML_MOST_DIMMS_IN_CHANNEL) {
        return layout;
    }
    for (int i = 0; i < socket->count; i++) {
        int listed_before = 0;

        for (int j = 0; j < socket->count; j++) {
            listed_before += socket->slots[j] < socket->slots[i];
        }
        layout.places[i] = (struct place){listed_before / depth, filled[listed_before / depth]++};
        rises += i > 0 && socket->slots[i - 1] < socket->slots[i];
    }
    layout.slots = rises > 0 && rises < socket->count - 1 ? socket->count : 0;
    return layout;
}

static struct layout parse_layout(const char *cursor)
{
    struct layout layout = {.channels = 1};

    for (int position = 0; *cursor; cursor += *cursor != '\0') {
        int64_t number = 1;

        nml_string_take_number(&cursor, &number);
        layout.places[number - 1] = (struct place){layout.channels - 1, position};
        layout.slots++;
        layout.channels += *cursor == ' ';
        position = *cursor == ' ' ? 0 : position + 1;
    }
    return layout;
}

/* Smaller boards, such as Dell's R430, give the second socket one slot a channel. */
static struct layout layout_of(const struct board *board, const struct socket *sockets, int index,
                               int channels)
{
    if (!board->layout || (index > 0 && sockets[index].count == channels)) {
        return one_slot_each(sockets[index].count);
    }
    return board->layout == as_listed ? layout_as_listed(&sockets[index], channels)
                                      : parse_layout(board->layout);
}

static int number_of(const struct naming *naming, const struct nml_dimm *dimm)
{
    struct nml_slot_name parts = NML_NO_SLOT_NAME;

    return nml_slot_name_matches(naming->locator, dimm->locator, &parts) &&
                   nml_slot_name_matches(naming->bank, dimm->bank, &parts)
               ? parts.number
               : NML_UNKNOWN;
}

/* Whether each socket's slots have this naming, and numbers without a gap. */
static bool sort_slots(const struct naming *naming, struct nml_dimms *dimms, size_t slots_in_socket,
                       struct socket *sockets)
{
    memset(sockets, 0, MOST_SOCKETS * sizeof(*sockets));
    for (int pass = 0; pass < 2; pass++) {
        NML_FOR_EACH (dimm, *dimms) {
            const int number = number_of(naming, dimm);
            const size_t index = dimm->socket >= 0
                                     ? (size_t)dimm->socket
                                     : (size_t)(dimm - dimms->items) / slots_in_socket;
            struct socket *socket = &sockets[NML_MIN(index, MOST_SOCKETS - 1)];
            const int rank = number - socket->first_number;

            if (number < 0 || index >= MOST_SOCKETS || socket->count > MOST_SLOTS_IN_SOCKET ||
                (pass == 1 && (rank >= socket->count || socket->slots[rank]))) {
                return false;
            }
            if (pass == 1) {
                socket->slots[rank] = dimm;
            } else if (socket->count++ == 0 || rank < 0) {
                socket->first_number = number;
            }
        }
    }
    return true;
}

static bool fits(const struct board *board, const struct socket *sockets,
                 const struct nml_platform *platform)
{
    for (int index = 0; index < MOST_SOCKETS; index++) {
        if (index == 0 || sockets[index].count > 0) {
            const struct layout layout = layout_of(board, sockets, index, platform->channels);

            if (layout.slots != sockets[index].count || layout.channels != platform->channels) {
                return false;
            }
        }
    }
    return !board->line || fnmatch(board->line, platform->name, 0) == 0;
}

/* The board has no name for the channel, so it gets its slots': "A4/A8/A12", "DIMM 9/8/7". */
static struct nml_phrase channel_name(const struct board *board, const struct layout *layout,
                                      const struct socket *socket, int index, int channel)
{
    const char letter[] = {(char)(board->naming == &dell ? 'A' + index : '\0'), '\0'};
    struct nml_phrase name = {{0}};

    for (int position = 0; position < NML_MOST_DIMMS_IN_CHANNEL; position++) {
        for (int i = 0; i < socket->count; i++) {
            if (layout->places[i].channel == channel && layout->places[i].position == position) {
                nml_phrase_append(&name, "/",
                                  nml_phrase_of("%s%d", *letter || position > 0 ? letter : "DIMM ",
                                                socket->first_number + i)
                                      .text);
            }
        }
    }
    return name;
}

static int place(const struct board *board, const struct socket *sockets, int channels)
{
    int rc = 0;

    for (int index = 0; index < MOST_SOCKETS; index++) {
        const struct socket *socket = &sockets[index];
        const struct layout layout = layout_of(board, sockets, index, channels);

        for (int i = 0; rc == 0 && i < socket->count; i++) {
            struct nml_dimm *dimm = socket->slots[i];
            const struct place at = layout.places[i];

            dimm->socket = index;
            dimm->position = at.position;
            dimm->channel_assumed = board->assumed ? NML_YES : NML_MAYBE;
            rc = nml_string_set(&dimm->channel,
                                channel_name(board, &layout, socket, index, at.channel).text);
        }
    }
    return rc;
}

int nml_place_numbered_slots(struct nml_machine *machine, const struct nml_platform *platform)
{
    const size_t slots = machine->dimms.count;
    const size_t most_in_socket = (size_t)platform->channels * NML_MOST_DIMMS_IN_CHANNEL;
    /* For names without a socket. The board may have more sockets than processors. */
    const size_t board_sockets = NML_MAX((size_t)NML_MAX(machine->counts.packages, 1),
                                         (slots + most_in_socket - 1) / most_in_socket);
    struct socket sockets[MOST_SOCKETS];
    bool sorted = false;

    if (machine->dimms.items->socket < 0 &&
        (machine->counts.packages < 0 || slots % board_sockets != 0)) {
        return 0;
    }
    for (size_t row = 0; row < NML_COUNT(boards); row++) {
        const struct board *board = &boards[row];

        if (row == 0 || board->naming != board[-1].naming) {
            sorted = sort_slots(board->naming, &machine->dimms, NML_MAX(slots / board_sockets, 1),
                                sockets);
        }
        if (sorted && fits(board, sockets, platform)) {
            return place(board, sockets, platform->channels);
        }
    }
    return 0;
}
