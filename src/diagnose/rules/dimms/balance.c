/*
 * A kit is what one channel holds. Each kit that the machine's commonest sizes can form is tried in
 * every channel, and the plan that buys and discards the fewest modules wins.
 */
#include "diagnose/rules/dimms/balance.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "diagnose/facts.h"
#include "hardware/platforms.h"

#define MOST_SIZES 4
/* The ways to choose one, two or three modules from four sizes. */
#define MOST_KITS (4 + 10 + 20)

struct kit {
    int count;
    /* Indexes of sizes. The largest module comes first, as boards ask. */
    int sizes[NML_MOST_DIMMS_IN_CHANNEL];
    int64_t bytes;
};

struct plan {
    const struct kit *kit;
    /* A channel may get another kit of the same bytes, if the machine has the modules for it. */
    bool varied;
    int bought;
    int removed;
    int changed_slots;
    int64_t total_bytes;
};

struct change {
    const struct nml_dimm *slot;
    /* What it holds afterwards. */
    int64_t bytes;
    /* Where its present module goes, and where its next one comes from. NULL: outside. */
    const struct change *to;
    const struct change *from;
};

struct planner {
    struct nml_check *check;
    const struct nml_layout *layout;
    /* Falling. */
    int64_t size_bytes[MOST_SIZES];
    int owned[MOST_SIZES];
    int size_count;
    int modules;
    int64_t total_bytes;
    struct kit kits[MOST_KITS];
    int kit_count;
    /* Of the plan that was tried last. */
    struct {
        struct change *items;
        int count;
    } changes;
};

static int compare_names(const void *left, const void *right)
{
    return nml_string_compare(((const struct change *)left)->slot->locator,
                              ((const struct change *)right)->slot->locator);
}

static int compare_sizes(const void *left, const void *right)
{
    return NML_ORDER(((const struct change *)right)->slot->size_bytes,
                     ((const struct change *)left)->slot->size_bytes);
}

static int compare_places(const void *left, const void *right)
{
    return NML_ORDER(((const struct change *)left)->slot, ((const struct change *)right)->slot);
}

static void sort_changes(struct planner *planner, int (*compare)(const void *, const void *))
{
    qsort(planner->changes.items, (size_t)planner->changes.count, sizeof(struct change), compare);
}

static bool have_distinct_names(struct planner *planner)
{
    sort_changes(planner, compare_names);
    NML_FOR_EACH (change, planner->changes) {
        if (!change->slot->locator ||
            (change > planner->changes.items && compare_names(change - 1, change) == 0)) {
            return false;
        }
    }
    return true;
}

/* Sizes arrive in falling order. When there are too many, the rarest gives way. */
static void add_size(struct planner *planner, int64_t bytes, int owned)
{
    if (planner->size_count == MOST_SIZES) {
        int rarest = 0;

        for (int i = 1; i < MOST_SIZES; i++) {
            rarest = planner->owned[i] <= planner->owned[rarest] ? i : rarest;
        }
        if (owned <= planner->owned[rarest]) {
            return;
        }
        for (planner->size_count--; rarest < planner->size_count; rarest++) {
            planner->size_bytes[rarest] = planner->size_bytes[rarest + 1];
            planner->owned[rarest] = planner->owned[rarest + 1];
        }
    }
    planner->size_bytes[planner->size_count] = bytes;
    planner->owned[planner->size_count++] = owned;
}

static void find_sizes(struct planner *planner)
{
    const struct change *end = planner->changes.items + planner->changes.count;
    int owned = 0;

    sort_changes(planner, compare_sizes);
    for (const struct change *change = planner->changes.items;
         change < end && change->slot->size_bytes > 0; change++) {
        planner->modules++;
        planner->total_bytes += change->slot->size_bytes;
        owned++;
        if (change + 1 == end || compare_sizes(change, change + 1) != 0) {
            add_size(planner, change->slot->size_bytes, owned);
            owned = 0;
        }
    }
}

/* More DIMMs in a channel than the machine has so far are no help if they slow every channel. */
static int find_longest_kit(const struct planner *planner)
{
    const struct nml_machine *machine = planner->check->machine;
    int longest = 1;

    NML_FOR_EACH (channel, planner->layout->channels) {
        longest = NML_MAX(longest, channel->slots.modules);
    }
    while (longest < NML_MOST_DIMMS_IN_CHANNEL &&
           nml_top_mts(machine, longest + 1) == nml_top_mts(machine, longest)) {
        longest++;
    }
    return NML_MIN(longest, NML_MOST_DIMMS_IN_CHANNEL);
}

/* Each kit is a shorter one and a module that is no larger than its last. */
static void find_kits(struct planner *planner)
{
    const int longest = find_longest_kit(planner);
    bool one_size = false;

    /* Recalled: DDR5 servers refuse two sizes in a channel. */
    NML_FOR_EACH (dimm, planner->check->machine->dimms) {
        one_size |= nml_string_compare(dimm->type, "DDR5") == 0;
    }
    for (int shorter = -1; shorter < planner->kit_count; shorter++) {
        const struct kit start = shorter < 0 ? (struct kit){0} : planner->kits[shorter];
        const int first = start.count ? start.sizes[start.count - 1] : 0;
        const int end = start.count && one_size ? first + 1 : planner->size_count;

        for (int size = first; size < end && start.count < longest; size++) {
            struct kit *kit = &planner->kits[planner->kit_count++];

            *kit = start;
            kit->sizes[kit->count++] = size;
            kit->bytes += planner->size_bytes[size];
        }
    }
}

static int64_t bytes_at(const struct planner *planner, const struct kit *kit, int position)
{
    return position < kit->count ? planner->size_bytes[kit->sizes[position]] : 0;
}

static int count_differences(const struct planner *planner, const struct kit *kit,
                             const struct nml_slot_run *slots)
{
    int differences = 0;

    for (int i = 0; i < slots->count; i++) {
        differences += slots->items[i]->size_bytes != bytes_at(planner, kit, i);
    }
    return differences;
}

static bool is_in_stock(const struct kit *kit, const int *stock)
{
    int needed[MOST_SIZES] = {0};

    for (int i = 0; i < kit->count; i++) {
        if (++needed[kit->sizes[i]] > stock[kit->sizes[i]]) {
            return false;
        }
    }
    return true;
}

/* NULL if none fits. */
static const struct kit *choose_kit(const struct planner *planner, const struct plan *plan,
                                    const struct nml_slot_run *slots, const int *stock)
{
    const struct kit *best = NULL;

    for (const struct kit *kit = planner->kits;
         plan->varied && kit < planner->kits + planner->kit_count; kit++) {
        if (kit->bytes == plan->kit->bytes && kit->count <= slots->count &&
            is_in_stock(kit, stock) &&
            (!best ||
             count_differences(planner, kit, slots) < count_differences(planner, best, slots))) {
            best = kit;
        }
    }
    return best ? best : plan->kit->count <= slots->count ? plan->kit : NULL;
}

static bool stays_as_it_is(const struct plan *plan, const struct nml_layout_channel *channel)
{
    return !channel->wanted || (plan->varied && channel->slots.dram_bytes == plan->kit->bytes);
}

/* Lists the plan's changes, and counts what it costs. False if its kit does not fit a channel. */
static bool try_plan(struct planner *planner, struct plan *plan)
{
    int stock[MOST_SIZES];
    int modules = 0;

    memcpy(stock, planner->owned, sizeof(stock));
    *plan = (struct plan){.kit = plan->kit, .varied = plan->varied};
    planner->changes.count = 0;
    NML_FOR_EACH (channel, planner->layout->channels) {
        plan->total_bytes += channel->wanted ? plan->kit->bytes : 0;
        for (int i = 0; stays_as_it_is(plan, channel) && i < channel->slots.count; i++) {
            for (int size = 0; size < planner->size_count; size++) {
                stock[size] -= channel->slots.items[i]->size_bytes == planner->size_bytes[size];
            }
            modules += channel->slots.items[i]->size_bytes > 0;
        }
    }
    NML_FOR_EACH (channel, planner->layout->channels) {
        const struct kit *kit;

        if (stays_as_it_is(plan, channel)) {
            continue;
        }
        kit = choose_kit(planner, plan, &channel->slots, stock);
        if (!kit) {
            return false;
        }
        modules += kit->count;
        for (int i = 0; i < channel->slots.count; i++) {
            const struct change change = {channel->slots.items[i], bytes_at(planner, kit, i), NULL,
                                          NULL};

            plan->bought += i < kit->count && stock[kit->sizes[i]]-- <= 0;
            if (change.bytes != change.slot->size_bytes) {
                planner->changes.items[planner->changes.count++] = change;
            }
        }
    }
    plan->removed = planner->modules + plan->bought - modules;
    plan->changed_slots = planner->changes.count;
    return true;
}

static int cost_of(const struct plan *plan)
{
    return plan->bought + plan->removed;
}

static bool is_better(const struct planner *planner, const struct plan *plan,
                      const struct plan *best)
{
    if (!best->kit || cost_of(plan) != cost_of(best)) {
        return !best->kit || cost_of(plan) < cost_of(best);
    }
    if (plan->total_bytes != best->total_bytes) {
        return llabs(plan->total_bytes - planner->total_bytes) <
               llabs(best->total_bytes - planner->total_bytes);
    }
    return plan->changed_slots < best->changed_slots;
}

/* Gives each slot that needs a module one that another slot gives up, of its own socket first. */
static void match_changes(struct planner *planner)
{
    sort_changes(planner, compare_places);
    for (int pass = 0; pass < 2; pass++) {
        NML_FOR_EACH (target, planner->changes) {
            for (int i = 0; target->bytes > 0 && !target->from && i < planner->changes.count; i++) {
                struct change *source = &planner->changes.items[i];

                if (!source->to && source->slot->size_bytes == target->bytes &&
                    (pass > 0 || source->slot->socket == target->slot->socket)) {
                    source->to = target;
                    target->from = source;
                }
            }
        }
    }
}

static void say_removals(struct planner *planner, int count)
{
    struct nml_text names = {0};

    NML_FOR_EACH (change, planner->changes) {
        if (change->slot->size_bytes > 0 && !change->to) {
            nml_add_item(&names, ", ", change->slot->locator);
        }
    }
    if (count > 0) {
        nml_check_say(planner->check, NML_REMEDY,
                      TRN("Remove the DIMM in %s.", "Remove the DIMMs in %s.", count),
                      nml_check_keep(planner->check, &names));
    }
}

static void say_moves(struct planner *planner, int bought)
{
    struct nml_text moves = {0};
    bool displaces = false;
    int count = 0;

    NML_FOR_EACH (change, planner->changes) {
        if (change->to) {
            nml_text_puts(&moves, count++ ? TR("; ") : "");
            nml_text_printf(&moves, TR("%s to %s"), change->slot->locator,
                            change->to->slot->locator);
            displaces |= change->from != NULL;
        }
    }
    if (count == 0) {
        return;
    }
    nml_check_say(planner->check, NML_REMEDY,
                  TRN("Move the DIMM in %s.", "Move these DIMMs: %s.", count),
                  nml_check_keep(planner->check, &moves));
    if (displaces) {
        nml_check_say(planner->check, NML_REMEDY, TR("Take them all out before you put any back."));
    }
    nml_check_say(planner->check, NML_REMEDY,
                  bought > 0 ? TR("Moving alone is not enough.") : TR("No new DIMM is needed."));
}

static void say_purchases(struct planner *planner, int64_t bytes)
{
    struct nml_text names = {0};
    int count = 0;

    NML_FOR_EACH (change, planner->changes) {
        if (change->bytes == bytes && !change->from) {
            nml_add_item(&names, ", ", change->slot->locator);
            count++;
        }
    }
    if (count > 0) {
        nml_check_say(planner->check, NML_REMEDY,
                      TRN("Add %d DIMM of %s, in %s.", "Add %d DIMMs of %s, in %s.", count), count,
                      nml_size_phrase(bytes).text, nml_check_keep(planner->check, &names));
    }
}

static void say_steps(struct planner *planner, struct plan plan)
{
    try_plan(planner, &plan);
    match_changes(planner);
    say_removals(planner, plan.removed);
    say_moves(planner, plan.bought);
    for (int size = 0; size < planner->size_count; size++) {
        say_purchases(planner, planner->size_bytes[size]);
    }
}

static void say_best_plans(struct planner *planner)
{
    struct nml_check *check = planner->check;
    /* The best that keeps the machine's amount of memory, and the best that does not. */
    struct plan whole = {0};
    struct plan smaller = {0};

    for (int i = 0; i < 2 * planner->kit_count; i++) {
        struct plan plan = {.kit = &planner->kits[i / 2], .varied = i % 2};

        if (try_plan(planner, &plan)) {
            struct plan *best = plan.total_bytes >= planner->total_bytes ? &whole : &smaller;

            *best = is_better(planner, &plan, best) ? plan : *best;
        }
    }
    if (whole.kit) {
        say_steps(planner, whole);
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("Some channels have fewer slots than others, so give every channel one "
                         "larger DIMM."));
    }
    if (whole.bought > 0) {
        nml_check_say(check, NML_REMEDY,
                      TR("New DIMMs should have the type, ranks and speed of the others."));
    }
    if (smaller.kit && (!whole.kit || 2 * cost_of(&smaller) < cost_of(&whole))) {
        nml_check_say(check, NML_REMEDY, TR("If %s is enough, do this instead."),
                      nml_size_phrase(smaller.total_bytes).text);
        say_steps(planner, smaller);
    }
    if (!planner->layout->has_order || planner->layout->confidence != NML_CERTAIN) {
        nml_check_say(check, NML_REMEDY, TR("Check the slots against the board's manual first."));
    }
}

bool nml_say_how_to_balance(struct nml_check *check, const struct nml_layout *layout)
{
    struct planner planner = {.check = check, .layout = layout};
    bool named;

    /* It decides how many channels are of use, and may tell which socket they belong to. */
    if (!check->machine->model && check->machine->dimms_uncounted == NML_YES) {
        nml_check_say(check, NML_REMEDY,
                      TR("The processor is unknown, so before you buy or move DIMMs, give numalens "
                         "the output of:"));
        nml_check_add_command(check, "sudo dmidecode -t 4,16,17");
    }
    if (!layout->has_empty_channels || layout->has_persistent) {
        return false;
    }
    planner.changes.items = calloc(check->machine->dimms.count, sizeof(struct change));
    if (!planner.changes.items) {
        check->out_of_memory = true;
        return false;
    }
    NML_FOR_EACH (socket, layout->sockets) {
        NML_FOR_EACH (slot, socket->slots) {
            planner.changes.items[planner.changes.count++].slot = *slot;
        }
    }
    named = have_distinct_names(&planner);
    if (named) {
        find_sizes(&planner);
        find_kits(&planner);
        say_best_plans(&planner);
    }
    free(planner.changes.items);
    return named;
}
