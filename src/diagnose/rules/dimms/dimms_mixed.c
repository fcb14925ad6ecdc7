/* Memory channels that hold different amounts of DRAM. */
#include "base/units.h"
#include "diagnose/facts.h"
#include "diagnose/rules/dimms/balance.h"
#include "hardware/platforms.h"

/* Of those that are not 0. */
struct sizes {
    int64_t least_bytes;
    int64_t most_bytes;
    int64_t total_bytes;
    /* The largest size that divides them all. */
    int64_t unit_bytes;
    int count;
};

static void add_size(struct sizes *sizes, int64_t bytes)
{
    if (bytes == 0) {
        return;
    }
    sizes->least_bytes = sizes->count++ ? NML_MIN(sizes->least_bytes, bytes) : bytes;
    sizes->most_bytes = NML_MAX(sizes->most_bytes, bytes);
    sizes->total_bytes += bytes;
    while (bytes > 0) {
        const int64_t rest_bytes = sizes->unit_bytes % bytes;

        sizes->unit_bytes = bytes;
        bytes = rest_bytes;
    }
}

static struct sizes sizes_of_channels(const struct nml_layout_channels *channels)
{
    struct sizes sizes = {0};

    NML_FOR_EACH (channel, *channels) {
        add_size(&sizes, channel->slots.dram_bytes);
    }
    return sizes;
}

static struct sizes sizes_of_modules(const struct nml_layout_socket *socket)
{
    struct sizes sizes = {0};

    NML_FOR_EACH (slot, socket->slots) {
        add_size(&sizes, nml_is_dram(*slot) ? (*slot)->size_bytes : 0);
    }
    return sizes;
}

static void list_modules(struct nml_check *check, const struct nml_layout *layout)
{
    NML_FOR_EACH (socket, layout->sockets) {
        if (socket->slots.modules > 0) {
            nml_check_say(check, NML_EVIDENCE, TR("%s has %s."), nml_socket_phrase(socket->id).text,
                          nml_modules_phrase(&check->machine->dimms, socket->id).text);
        }
    }
}

static void give_remedy(struct nml_check *check, const struct nml_layout *layout)
{
    if (!nml_say_how_to_balance(check, layout)) {
        nml_check_say(check, NML_REMEDY,
                      TR("Install the same DIMMs in every channel of every socket."));
        nml_check_say(check, NML_REMEDY, TR("The board's manual says which slots to fill first."));
    }
}

/* "A1 + A5 (32 GiB), B1 (8 GiB)" */
static void name_odd_channels(struct nml_check *check, const struct nml_layout *layout)
{
    const int64_t usual_bytes = nml_usual_channel_bytes(layout);
    struct nml_text list = {0};
    const char *odd;

    NML_FOR_EACH (channel, layout->channels) {
        bool named = false;

        NML_FOR_EACH (slot, channel->slots) {
            if (channel->slots.dram_bytes != usual_bytes && nml_is_dram(*slot) &&
                (*slot)->locator) {
                nml_add_item(&list, named ? " + " : ", ", (*slot)->locator);
                named = true;
            }
        }
        if (named) {
            nml_text_printf(&list, " (%s)", nml_size_phrase(channel->slots.dram_bytes).text);
        }
    }
    odd = nml_check_keep(check, &list);
    if (*odd) {
        nml_check_say(check, NML_EVIDENCE, TR("Channels that do not have %s: %s."),
                      nml_size_phrase(usual_bytes).text, odd);
    }
}

static void say_smaller_socket_fills(struct nml_check *check)
{
    nml_check_say(check, NML_COST,
                  TR("Programs on the socket with less memory run out of local memory sooner, "
                     "and then use remote memory."));
}

static void judge_channels(struct nml_check *check, const struct nml_layout *layout)
{
    const struct sizes all = sizes_of_channels(&layout->channels);
    struct sizes filled = {0};
    int64_t surplus_bytes = 0;

    if (all.least_bytes == all.most_bytes) {
        return;
    }
    nml_check_report(check, NML_PROBLEM, layout->confidence, NULL);
    nml_check_say(check, NML_SUMMARY, TR("The memory channels differ in size, from %s to %s"),
                  nml_size_phrase(all.least_bytes).text, nml_size_phrase(all.most_bytes).text);
    list_modules(check, layout);
    name_odd_channels(check, layout);
    /* Memory interleaves within a socket, as far as its smallest channel reaches. */
    NML_FOR_EACH (socket, layout->sockets) {
        const struct sizes sizes = sizes_of_channels(&socket->channels);

        surplus_bytes += sizes.total_bytes - sizes.least_bytes * sizes.count;
        add_size(&filled, sizes.total_bytes);
    }
    if (surplus_bytes > 0) {
        nml_check_say(check, NML_COST,
                      TR("Calculated: %.0f %% of the memory cannot be spread over all the channels "
                         "of its socket, so a program's bandwidth depends on which pages it gets."),
                      100 * (double)surplus_bytes / (double)all.total_bytes);
    } else if (filled.least_bytes < filled.most_bytes) {
        say_smaller_socket_fills(check);
    } else {
        nml_check_say(check, NML_COST,
                      TR("The socket that has its memory in fewer channels has less bandwidth."));
    }
    give_remedy(check, layout);
}

/*
 * Whether counting allows that the socket's DIMMs fill so many channels alike. With a DIMM for
 * every channel, leaving one empty is no way out, as no other rule could tell.
 */
static bool may_divide(const struct nml_layout_socket *socket, const struct sizes *modules,
                       int64_t channels)
{
    const int most = socket->processor_channels > 0 ? socket->processor_channels : modules->count;
    const int wanted = socket->slots.modules == modules->count ? socket->wanted_channels : 0;

    return channels > 0 && channels <= most && modules->unit_bytes > 0 &&
           (modules->count < wanted || channels >= wanted) &&
           channels * nml_most_slots_in_channel(socket) >= modules->count &&
           modules->total_bytes % (channels * modules->unit_bytes) == 0 &&
           modules->total_bytes / channels >= modules->most_bytes;
}

static bool may_be_even(const struct nml_layout_socket *socket)
{
    const struct sizes modules = sizes_of_modules(socket);
    bool even = modules.count == 0;

    for (int channels = 1; !even && channels <= modules.count; channels++) {
        even = may_divide(socket, &modules, channels);
    }
    return even;
}

static bool may_match(const struct nml_layout_socket *first, const struct nml_layout_socket *other)
{
    const struct sizes ours = sizes_of_modules(first);
    const struct sizes theirs = sizes_of_modules(other);

    for (int channels = 1; channels <= ours.count; channels++) {
        const int64_t bytes = ours.total_bytes / channels;

        if (may_divide(first, &ours, channels) && theirs.total_bytes % bytes == 0 &&
            may_divide(other, &theirs, theirs.total_bytes / bytes)) {
            return true;
        }
    }
    return false;
}

/* Every slot is filled alike, and no channel has more slots than another. */
static bool is_surely_even(const struct nml_layout_socket *socket)
{
    const struct sizes modules = sizes_of_modules(socket);

    return modules.count == 0 ||
           (modules.least_bytes == modules.most_bytes && modules.count == socket->slots.count &&
            socket->processor_channels > 0 &&
            (modules.count < socket->processor_channels ||
             modules.count % socket->processor_channels == 0));
}

static void report_by_counting(struct nml_check *check, const struct nml_layout *layout,
                               const struct nml_layout_socket *uneven)
{
    const struct nml_layout_socket *last = layout->sockets.items + layout->sockets.count - 1;

    /* A long listing may have been cut between two slots, and then counting proves nothing. */
    if (check->machine->dimms_uncounted == NML_YES && last->slots.items[0]->locator &&
        (last->processor_channels == 0 || last->slots.count % 2 != 0)) {
        nml_check_skip_without_channels(check);
        return;
    }
    /* The board may wire fewer channels than the processor has. */
    nml_check_report(check, NML_PROBLEM, NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("The DIMMs cannot fill the memory channels evenly"));
    list_modules(check, layout);
    if (!uneven) {
        say_smaller_socket_fills(check);
    } else {
        if (uneven->processor_channels > 0) {
            nml_check_say(check, NML_EVIDENCE, TR("%s has %d channels."),
                          nml_socket_phrase(uneven->id).text, uneven->processor_channels);
        }
        nml_check_say(check, NML_COST,
                      TR("Part of the memory cannot be spread over all the channels of its socket, "
                         "so a program's bandwidth depends on which pages it gets."));
    }
    give_remedy(check, layout);
}

static void judge_by_counting(struct nml_check *check, const struct nml_layout *layout)
{
    const struct nml_layout_socket *first = NULL;
    bool sure = check->machine->dimms_listed != NML_FILLED_SLOTS;
    bool matching = true;
    int modules = 0;

    NML_FOR_EACH (socket, layout->sockets) {
        if (!may_be_even(socket)) {
            report_by_counting(check, layout, socket);
            return;
        }
        if (socket->slots.dram_bytes > 0) {
            first = first ? first : socket;
            matching = matching && may_match(first, socket);
        }
        sure = sure && is_surely_even(socket);
        modules += socket->slots.modules;
    }
    if (!matching) {
        report_by_counting(check, layout, NULL);
    } else if (!sure && modules > 1) {
        nml_check_skip_without_channels(check);
    }
}

static void judge(struct nml_check *check, const struct nml_layout *layout)
{
    (layout->channels.count > 0 ? judge_channels : judge_by_counting)(check, layout);
}

static void run(struct nml_check *check)
{
    nml_judge_layout(check, judge);
}

const struct nml_rule nml_dimms_mixed_rule = {
    .id = "dimms-mixed",
    .category = NML_CATEGORY_DIMMS,
    .run = run,
};
