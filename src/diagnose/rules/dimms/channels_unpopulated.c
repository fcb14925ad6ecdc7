/* Memory channels without a DIMM. Each adds the same bandwidth, whatever its DIMM's size. */
#include "diagnose/facts.h"
#include "diagnose/rules/dimms/balance.h"
#include "hardware/platforms.h"

static void name_empty_channels(struct nml_check *check, const struct nml_layout_socket *socket)
{
    struct nml_text names = {0};

    NML_FOR_EACH (channel, socket->channels) {
        if (channel->wanted && channel->slots.modules == 0) {
            nml_add_item(&names, ", ", channel->slots.items[0]->channel);
        }
    }
    nml_check_say(check, NML_EVIDENCE,
                  TRN("%s has DIMMs in %d of %d channel. Empty channels: %s.",
                      "%s has DIMMs in %d of %d channels. Empty channels: %s.",
                      socket->wanted_channels),
                  nml_socket_phrase(socket->id).text, socket->filled_channels,
                  socket->wanted_channels, nml_check_keep(check, &names));
}

static void name_filled_slots(struct nml_check *check, const struct nml_layout_socket *socket)
{
    const struct nml_phrase where = nml_socket_phrase(socket->id);
    const int channels = socket->wanted_channels;
    struct nml_text names = {0};
    const char *list;

    NML_FOR_EACH (slot, socket->slots) {
        if ((*slot)->size_bytes > 0 && (*slot)->locator) {
            nml_add_item(&names, ", ", (*slot)->locator);
        }
    }
    list = nml_check_keep(check, &names);
    if (*list) {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("%s has DIMMs in at most %d of %d channel. Filled slots: %s.",
                          "%s has DIMMs in at most %d of %d channels. Filled slots: %s.", channels),
                      where.text, socket->filled_channels, channels, list);
    } else {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("%s has DIMMs in at most %d of %d channel.",
                          "%s has DIMMs in at most %d of %d channels.", channels),
                      where.text, socket->filled_channels, channels);
    }
}

static void give_evidence(struct nml_check *check, const struct nml_layout *layout)
{
    const struct nml_platform *platform = nml_platform_of(check->machine);

    NML_FOR_EACH (socket, layout->sockets) {
        if (socket->filled_channels == socket->wanted_channels) {
            continue;
        }
        if (layout->has_empty_channels) {
            name_empty_channels(check, socket);
        } else {
            name_filled_slots(check, socket);
        }
    }
    if (layout->has_unnamed_slots) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("Firmware does not name the empty slots, so the board may not have them. "
                         "If it does not, nothing can be done."));
    }
    if (platform->enough_channels > 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("This processor has %d channels, but reaches its full bandwidth with %d."),
                      platform->channels, platform->enough_channels);
    }
}

static void give_cost(struct nml_check *check, int filled, int channels)
{
    const double percent = 100.0 * filled / channels;
    int slowest_mts = INT_MAX;

    NML_FOR_EACH (dimm, check->machine->dimms) {
        slowest_mts = dimm->speed_mts > 0 ? NML_MIN(slowest_mts, dimm->speed_mts) : slowest_mts;
    }
    if (slowest_mts == INT_MAX) {
        nml_check_say(check, NML_COST,
                      TR("Calculated: peak bandwidth is at most %.0f %% of what it could be."),
                      percent);
    } else {
        nml_check_say(check, NML_COST,
                      TR("Calculated: peak bandwidth is at most %.0f %% of what it could be (%.0f "
                         "instead of %.0f GB/s)."),
                      percent, NML_CHANNEL_GBS_PER_MTS * slowest_mts * filled,
                      NML_CHANNEL_GBS_PER_MTS * slowest_mts * channels);
    }
}

/* Without knowing the slots, it can still show that the DIMMs only need to be spread out. */
static bool are_enough_and_alike(const struct nml_dimms *dimms, int channels)
{
    int64_t size_bytes = 0;
    int modules = 0;

    NML_FOR_EACH (dimm, *dimms) {
        if (dimm->size_bytes > 0) {
            if (dimm->persistent || (modules++ > 0 && dimm->size_bytes != size_bytes)) {
                return false;
            }
            size_bytes = dimm->size_bytes;
        }
    }
    return modules % channels == 0;
}

static void give_general_remedy(struct nml_check *check, int channels)
{
    const bool only_filled_listed = check->machine->dimms_listed == NML_FILLED_SLOTS;

    nml_check_say(check, NML_REMEDY,
                  !only_filled_listed && are_enough_and_alike(&check->machine->dimms, channels)
                      ? TR("No new DIMM is needed: spread the DIMMs evenly over the channels.")
                      : TR("Fill the empty channels, so that every channel has the same DIMMs."));
    nml_check_say(check, NML_REMEDY, TR("The board's manual says which slots to fill first."));
    if (only_filled_listed) {
        nml_check_say(check, NML_REMEDY,
                      TR("The kernel's list (EDAC) leaves out empty slots. To check that the board "
                         "has a slot for every channel, run:"));
        nml_check_add_command(check, "sudo dmidecode -t 17");
    }
}

/* Lockstep and mirroring pair the channels, so a processor with three uses two that are alike. */
static bool may_be_in_lockstep(const struct nml_check *check, const struct nml_layout *layout)
{
    NML_FOR_EACH (socket, layout->sockets) {
        if (3 * socket->filled_channels != 2 * socket->wanted_channels) {
            return false;
        }
        NML_FOR_EACH (channel, socket->channels) {
            if (channel->slots.modules > 0 &&
                channel->slots.dram_bytes * socket->filled_channels != socket->slots.dram_bytes) {
                return false;
            }
        }
    }
    return nml_platform_of(check->machine)->channels == 3;
}

/* Dell's R610 guide asks for that in those modes. Nobody would begin so by chance. */
static bool skips_first_channel(const struct nml_check *check, const struct nml_layout *layout)
{
    NML_FOR_EACH (socket, layout->sockets) {
        if (socket->channels.count == 0 || socket->channels.items[0].slots.modules > 0) {
            return false;
        }
    }
    return nml_string_starts_with(nml_platform_of(check->machine)->name, "Xeon 5");
}

static void report(struct nml_check *check, const struct nml_layout *layout, int filled,
                   int channels)
{
    const bool lockstep = may_be_in_lockstep(check, layout);

    nml_check_report(check, lockstep && skips_first_channel(check, layout) ? NML_NOTE : NML_PROBLEM,
                     lockstep ? NML_LIKELY : layout->confidence, NULL);
    nml_check_say(check, NML_SUMMARY,
                  TRN("%d of %d memory channels is empty", "%d of %d memory channels are empty",
                      channels - filled),
                  channels - filled, channels);
    give_evidence(check, layout);
    give_cost(check, filled, channels);
    if (lockstep) {
        nml_check_say(
            check, NML_REMEDY,
            TR("Mirroring and lockstep (Advanced ECC) use only two of the three channels. "
               "If you chose one of them in the BIOS, change nothing. Otherwise, set the "
               "memory mode to independent (Optimizer), and go on."));
    }
    if (!nml_say_how_to_balance(check, layout)) {
        give_general_remedy(check, channels);
    }
}

/* Whether too few slots are empty to make up a channel. */
static bool is_surely_full(const struct nml_check *check, const struct nml_layout_socket *socket)
{
    const int empty_slots = socket->slots.count - socket->slots.modules;
    const int channels = socket->processor_channels;

    if (socket->channels.count > 0 && socket->wanted_channels > 0) {
        return true;
    }
    if (check->machine->dimms_listed == NML_FILLED_SLOTS) {
        return false;
    }
    return empty_slots == 0 ||
           (channels > 0 && socket->slots.count <= channels * NML_MOST_DIMMS_IN_CHANNEL &&
            empty_slots <
                (channels - socket->wanted_channels + 1) * (socket->slots.count / channels));
}

static void judge(struct nml_check *check, const struct nml_layout *layout)
{
    bool sure = true;
    int channels = 0;
    int filled = 0;

    NML_FOR_EACH (socket, layout->sockets) {
        channels += socket->wanted_channels;
        filled += socket->filled_channels;
        sure = sure && is_surely_full(check, socket);
    }
    if (filled < channels && layout->has_persistent && channels - filled <= layout->sockets.count) {
        nml_check_skip(check, TR("a channel is empty, but some layouts for persistent memory ask "
                                 "for that"));
    } else if (filled < channels) {
        report(check, layout, filled, channels);
    } else if (!sure) {
        nml_check_skip_without_channels(check);
    } else if (layout->may_lack_socket) {
        nml_check_skip(check, TR("a socket has no DIMMs, and it is unknown whether it has a "
                                 "processor; to find out, run:"));
        nml_check_add_command(check, "lscpu");
    } else if (layout->sockets.items[0].id >= 0 &&
               layout->sockets.count < check->machine->counts.packages) {
        nml_check_skip(check, TR("the list of DIMM slots is incomplete"));
    }
}

static void run(struct nml_check *check)
{
    nml_judge_layout(check, judge);
}

const struct nml_rule nml_channels_unpopulated_rule = {
    .id = "channels-unpopulated",
    .category = NML_CATEGORY_DIMMS,
    .run = run,
};
