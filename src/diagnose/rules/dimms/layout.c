#include "diagnose/rules/dimms/layout.h"

#include <stdlib.h>
#include <string.h>

#include "hardware/platforms.h"

/* Far above any module, and low enough that the sizes of all slots can be added and multiplied. */
#define LARGEST_DIMM_BYTES (INT64_C(1) << 47)

bool nml_slots_are_partial(const struct nml_machine *machine)
{
    NML_FOR_EACH (dimm, machine->dimms) {
        if (dimm->size_bytes < 0 || dimm->size_bytes > LARGEST_DIMM_BYTES) {
            return true;
        }
    }
    return machine->dimms_listed == NML_SOME_SLOTS;
}

bool nml_is_dram(const struct nml_dimm *dimm)
{
    return dimm->size_bytes > 0 && !dimm->persistent;
}

struct nml_phrase nml_socket_phrase(int socket)
{
    return socket < 0 ? nml_phrase_of(TR("the machine")) : nml_phrase_of(TR("socket %d"), socket);
}

int nml_most_slots_in_channel(const struct nml_layout_socket *socket)
{
    /* A server's processor has at least two channels. Those of DDR2 can have four slots. */
    const int most = socket->processor_channels > 0
                         ? (socket->slots.count - 1) / socket->processor_channels + 1
                         : socket->slots.count / 2;

    return NML_MAX(most, 1);
}

int64_t nml_usual_channel_bytes(const struct nml_layout *layout)
{
    int64_t usual_bytes = 0;
    int most = 0;

    NML_FOR_EACH (channel, layout->channels) {
        const int64_t bytes = channel->slots.dram_bytes;
        int count = 0;

        for (int i = 0; bytes > 0 && bytes != usual_bytes && i < layout->channels.count; i++) {
            count += layout->channels.items[i].slots.dram_bytes == bytes;
        }
        usual_bytes = count > most ? bytes : usual_bytes;
        most = NML_MAX(most, count);
    }
    return usual_bytes;
}

/* As after `grep Size`. */
static bool are_nameless(const struct nml_dimms *dimms)
{
    NML_FOR_EACH (dimm, *dimms) {
        if (dimm->locator || dimm->bank || dimm->channel) {
            return false;
        }
    }
    return true;
}

static void skip_for_dmidecode(struct nml_check *check, const char *reason)
{
    nml_check_skip(check, reason);
    nml_check_add_command(check, "dmidecode -t 4,16,17");
}

void nml_check_skip_without_channels(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;

    if (are_nameless(&machine->dimms)) {
        skip_for_dmidecode(check, TR("the DIMM slots have no names; to list them, run as root:"));
    } else if (nml_platform_of(machine)->channels == 0 ||
               (machine->dimms.items[0].socket < 0 && machine->counts.packages <= 0)) {
        nml_check_skip(check, TR("the number of memory channels is not known from the slot "
                                 "names or the processor model"));
    } else {
        nml_check_skip(check, TR("the slot names do not show which DIMMs share a channel"));
    }
}

static void add_to_run(struct nml_slot_run *run, const struct nml_dimm **slot)
{
    run->items = run->count++ ? run->items : slot;
    run->modules += (*slot)->size_bytes != 0;
    run->dram_bytes += nml_is_dram(*slot) ? (*slot)->size_bytes : 0;
}

static void find_sockets(struct nml_layout *layout, const struct nml_dimms *dimms)
{
    struct nml_layout_socket *socket = NULL;
    int unnamed = 0;
    int named = 0;

    for (size_t i = 0; i < dimms->count; i++) {
        layout->slots[i] = &dimms->items[i];
    }
    nml_sort_slots(layout->slots, dimms->count);
    for (const struct nml_dimm **slot = layout->slots; slot < layout->slots + dimms->count;
         slot++) {
        if (!socket || socket->id != (*slot)->socket) {
            socket = &layout->sockets.items[layout->sockets.count++];
            socket->id = (*slot)->socket;
        }
        add_to_run(&socket->slots, slot);
        layout->has_persistent |= (*slot)->persistent;
        unnamed += !(*slot)->locator && (*slot)->size_bytes == 0;
        named += (*slot)->locator != NULL;
        if ((*slot)->paired == NML_YES || (*slot)->channel_assumed == NML_YES) {
            layout->confidence = NML_LIKELY;
        }
    }
    layout->has_unnamed_slots = unnamed > 0 && named > 0;
    layout->confidence = layout->has_unnamed_slots ? NML_LIKELY : layout->confidence;
}

/* A board has the slots of every socket, and processors go into the first sockets. */
static void drop_sockets_without_cpu(struct nml_layout *layout, int cpus_without_dimms)
{
    int kept = 0;

    NML_FOR_EACH (socket, layout->sockets) {
        if (socket->slots.modules > 0 || cpus_without_dimms-- > 0) {
            layout->sockets.items[kept++] = *socket;
        }
    }
    layout->sockets.count = kept;
}

static void find_channels(struct nml_layout *layout, const struct nml_dimms *dimms)
{
    struct nml_layout_channels *all = &layout->channels;

    NML_FOR_EACH (dimm, *dimms) {
        if (!dimm->channel) {
            return;
        }
    }
    NML_FOR_EACH (socket, layout->sockets) {
        socket->channels.items = all->items + all->count;
        NML_FOR_EACH (slot, socket->slots) {
            if (slot == socket->slots.items || !nml_share_channel(slot[-1], *slot)) {
                socket->channels.count++;
                all->count++;
            }
            add_to_run(&all->items[all->count - 1].slots, slot);
        }
    }
}

/* Many boards fill DIMM_A2 before DIMM_A1. A DIMM that works alone in its channel shows which. */
static void find_order(struct nml_layout *layout)
{
    int alone_in_first = 0;
    int alone_in_last = 0;
    bool has_choice = false;

    NML_FOR_EACH (channel, layout->channels) {
        const struct nml_slot_run *run = &channel->slots;

        if (run->count > 1) {
            has_choice = true;
            alone_in_first += run->modules == 1 && run->items[0]->size_bytes != 0;
            alone_in_last += run->modules == 1 && run->items[run->count - 1]->size_bytes != 0;
        }
    }
    layout->has_order = !has_choice || (alone_in_first > 0 && alone_in_last == 0);
    if (alone_in_last <= alone_in_first) {
        return;
    }
    NML_FOR_EACH (channel, layout->channels) {
        const struct nml_dimm **first = channel->slots.items;

        for (const struct nml_dimm **last = first + channel->slots.count - 1; first < last;) {
            const struct nml_dimm *slot = *first;

            *first++ = *last;
            *last-- = slot;
        }
    }
}

/* Recalled from AMD's population guide for the EPYC 7002. */
static bool is_among_first_four(const struct nml_layout_channel *channel)
{
    return nml_string_has_word("C D G H", " ", channel->slots.items[0]->channel);
}

static void want_channels(struct nml_layout_socket *socket, bool has_choice)
{
    int missing = socket->wanted_channels - socket->filled_channels;

    for (int pass = 0; pass < 2; pass++) {
        NML_FOR_EACH (channel, socket->channels) {
            if (channel->slots.modules > 0) {
                channel->wanted = true;
            } else if (!channel->wanted && missing > 0 &&
                       (pass > 0 || (has_choice && is_among_first_four(channel)))) {
                channel->wanted = true;
                missing--;
            }
        }
    }
}

static int count_wanted(const struct nml_layout_socket *socket, const struct nml_machine *machine)
{
    const struct nml_platform *platform = nml_platform_of(machine);
    const int on_board = socket->channels.count ? socket->channels.count : socket->slots.count;
    const bool all_listed = machine->dimms_listed != NML_FILLED_SLOTS;

    if (socket->processor_channels > 0) {
        const int useful =
            socket->processor_channels / platform->channels * nml_useful_channels(platform);

        /* A board may wire fewer channels than the processor has. */
        return all_listed ? NML_MIN(useful, on_board) : useful;
    }
    /* If no name gives the socket, an empty second half may be that of a missing processor. */
    for (int i = socket->id < 0 ? on_board / 2 : 0; all_listed && i < socket->channels.count; i++) {
        if (socket->id >= 0 || socket->channels.items[i].slots.modules > 0) {
            return on_board;
        }
    }
    return 0;
}

static void count_channels(struct nml_layout *layout, struct nml_layout_socket *socket,
                           const struct nml_machine *machine)
{
    const bool listed = socket->channels.count > 0 && machine->dimms_listed != NML_FILLED_SLOTS;
    /* Firmware may list channels that the processor does not have. */
    const bool phantoms =
        socket->processor_channels > 0 && socket->channels.count > socket->processor_channels;
    int filled = socket->channels.count > 0 ? 0 : socket->slots.modules;

    NML_FOR_EACH (channel, socket->channels) {
        filled += channel->slots.modules > 0;
    }
    socket->wanted_channels = count_wanted(socket, machine);
    socket->filled_channels = NML_MIN(filled, socket->wanted_channels);
    want_channels(socket, socket->wanted_channels < socket->channels.count);
    layout->has_empty_channels &= listed;
    if (filled >= socket->wanted_channels) {
        return;
    }
    layout->has_empty_channels &= !phantoms;
    layout->has_order &= socket->wanted_channels >= socket->channels.count;
    /* Then only the processor's count says that channels are empty, and the board may lack them. */
    if (phantoms || (!listed && (nml_platform_of(machine)->recalled ||
                                 machine->dimms_listed == NML_FILLED_SLOTS ||
                                 socket->slots.count <= socket->processor_channels))) {
        layout->confidence = NML_LIKELY;
    }
}

static bool lay_out(struct nml_check *check, struct nml_layout *layout)
{
    const struct nml_machine *machine = check->machine;
    const int channels = nml_platform_of(machine)->channels;
    const int packages = NML_MIN(NML_MAX(machine->counts.packages, 0), NML_MAX_NODES);
    int filled_sockets = 0;

    find_sockets(layout, &machine->dimms);
    NML_FOR_EACH (socket, layout->sockets) {
        filled_sockets += socket->slots.modules > 0;
        socket->processor_channels = channels * (socket->id >= 0 ? 1 : packages);
    }
    if (filled_sockets == 0) {
        nml_check_skip(check, TR("every DIMM slot is listed as empty, so the list is wrong or the "
                                 "machine has only memory such as HBM"));
        return false;
    }
    if (packages > 0 && filled_sockets > packages) {
        nml_check_skip(check, TR("firmware's table of DIMM slots is wrong or incomplete"));
        return false;
    }
    layout->may_lack_socket = packages == 0 && filled_sockets < layout->sockets.count;
    drop_sockets_without_cpu(layout, packages - filled_sockets);
    find_channels(layout, &machine->dimms);
    find_order(layout);
    layout->has_empty_channels = true;
    NML_FOR_EACH (socket, layout->sockets) {
        count_channels(layout, socket, machine);
    }
    return true;
}

static bool has_dimms(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;

    if (machine->virtual_machine == NML_YES) {
        nml_check_skip(check, TR("a virtual machine cannot see its host's DIMMs"));
    } else if (nml_platform_of(machine)->slots_irrelevant) {
        nml_check_skip(check, TR("this processor's memory is behind buffer chips or soldered, so "
                                 "its slots do not decide the bandwidth"));
    } else if (machine->dimms.count == 0 &&
               nml_strings_contain(&check->snapshot->settings.needs_root, "SMBIOS")) {
        nml_check_skip_without_root(check, TR("the list of DIMMs could not be read"));
    } else if (machine->dimms.count == 0) {
        skip_for_dmidecode(check, TR("the DIMMs are unknown; to list them, run as root:"));
    } else if (machine->dimm_table_faulty == NML_YES) {
        nml_check_skip(check, TR("firmware's table of DIMM slots is wrong or incomplete"));
    } else if (nml_slots_are_partial(machine)) {
        nml_check_skip(check, TR("the list of DIMM slots is incomplete"));
    } else {
        return true;
    }
    return false;
}

void nml_judge_layout(struct nml_check *check,
                      void (*judge)(struct nml_check *check, const struct nml_layout *layout))
{
    const struct nml_dimms *dimms = &check->machine->dimms;
    struct nml_layout layout = {.confidence = are_nameless(dimms) ? NML_LIKELY : NML_CERTAIN};

    if (!has_dimms(check)) {
        return;
    }
    layout.slots = (const struct nml_dimm **)calloc(dimms->count, sizeof(const struct nml_dimm *));
    layout.channels.items = calloc(dimms->count, sizeof(*layout.channels.items));
    layout.sockets.items = calloc(dimms->count, sizeof(*layout.sockets.items));
    if (!layout.slots || !layout.channels.items || !layout.sockets.items) {
        check->out_of_memory = true;
    } else if (lay_out(check, &layout)) {
        judge(check, &layout);
    }
    free((void *)layout.slots);
    free(layout.channels.items);
    free(layout.sockets.items);
}
