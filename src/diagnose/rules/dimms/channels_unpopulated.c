/* Memory channels without a DIMM. Each adds the same bandwidth, whatever its DIMM's size. */
#include "diagnose/check.h"
#include "diagnose/facts.h"
#include "diagnose/rules/dimms/slots.h"
#include "hardware/platforms.h"

struct filling {
    struct nml_population population;
    /* NML_UNKNOWN if the number that there should be is not known. */
    int channels;
    int filled;
    /* The slot names say which channels are empty. Otherwise there are just too few DIMMs. */
    bool named;
};

/* A board has the slots of a second socket even when that has no CPU. */
static bool may_lack_its_cpu(const struct nml_machine *machine)
{
    int sockets_with_modules = 0;
    int sockets = 0;

    for (int socket = INT_MIN; nml_next_socket(&machine->dimms, &socket); sockets++) {
        sockets_with_modules += nml_population_of(&machine->dimms, socket).modules > 0;
    }
    return machine->counts.packages < sockets && machine->counts.packages <= sockets_with_modules;
}

static struct filling examine(const struct nml_machine *machine, int socket)
{
    const struct nml_population population = nml_population_of(&machine->dimms, socket);
    const int sockets =
        socket >= 0 ? 1 : NML_MAX(NML_MIN(machine->counts.packages, NML_MAX_NODES), 0);
    const int usable = sockets * nml_useful_channels(nml_platform_of(machine));
    struct filling filling = {
        .population = population,
        .channels = usable > 0 ? usable : NML_UNKNOWN,
        .filled = population.channels >= 0 ? population.filled_channels : population.modules,
    };

    if (socket >= 0 && population.modules == 0 && may_lack_its_cpu(machine)) {
        filling.channels = 0;
    } else if (machine->dimms_listed == NML_FILLED_SLOTS) {
        return filling;
    } else if (population.channels >= 0 && (socket >= 0 || usable > 0)) {
        /* A board may wire fewer channels than the processor has, or more than it can use. */
        filling.channels = usable > 0 ? NML_MIN(usable, population.channels) : population.channels;
        filling.named = true;
    } else if (usable > 0 && population.slots < usable) {
        filling.channels = population.modules == population.slots ? population.slots : NML_UNKNOWN;
    }
    return filling;
}

static void give_evidence(struct nml_check *check, int socket, const struct filling *filling)
{
    const struct nml_dimms *dimms = &check->machine->dimms;
    const struct nml_phrase where = nml_socket_phrase(socket);
    struct nml_text slots = {0};

    if (filling->named) {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("%s has DIMMs in %d of %d channel. Empty channels: %s.",
                          "%s has DIMMs in %d of %d channels. Empty channels: %s.",
                          filling->channels),
                      where.text, filling->filled, filling->channels,
                      nml_empty_channels_phrase(dimms, socket).text);
        return;
    }
    NML_FOR_EACH (dimm, *dimms) {
        if (dimm->socket == socket && dimm->size_bytes > 0 && dimm->locator) {
            nml_add_item(&slots, ", ", dimm->locator);
        }
    }
    if (slots.length > 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("%s has DIMMs in at most %d of %d channel. Filled slots: %s.",
                          "%s has DIMMs in at most %d of %d channels. Filled slots: %s.",
                          filling->channels),
                      where.text, filling->filled, filling->channels, nml_text_string(&slots));
    } else {
        nml_check_say(check, NML_EVIDENCE,
                      TRN("%s has DIMMs in at most %d of %d channel.",
                          "%s has DIMMs in at most %d of %d channels.", filling->channels),
                      where.text, filling->filled, filling->channels);
    }
    check->out_of_memory |= nml_text_release(&slots) < 0;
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

static void report(struct nml_check *check, int filled, int channels)
{
    const struct nml_machine *machine = check->machine;
    const bool only_filled_listed = machine->dimms_listed == NML_FILLED_SLOTS;
    bool named = true;

    nml_check_report(check, NML_PROBLEM,
                     only_filled_listed ? NML_LIKELY : nml_slots_confidence(machine), NULL);
    nml_check_say(check, NML_SUMMARY,
                  TRN("%d of %d memory channels is empty", "%d of %d memory channels are empty",
                      channels - filled),
                  channels - filled, channels);
    for (int socket = INT_MIN; nml_next_socket(&machine->dimms, &socket);) {
        const struct filling filling = examine(machine, socket);

        if (filling.filled < filling.channels) {
            give_evidence(check, socket, &filling);
            named = named && filling.named;
        }
    }
    give_cost(check, filled, channels);
    nml_check_say(check, NML_REMEDY,
                  TR("Fill the empty channels, so that all %d have a DIMM of the same size."),
                  channels);
    if (!named) {
        nml_check_say(check, NML_REMEDY, TR("The board's manual says which slots to fill first."));
    }
    if (only_filled_listed) {
        nml_check_say(check, NML_REMEDY,
                      TR("The kernel's list (EDAC) leaves out empty slots. To check that the board "
                         "has a slot for every channel, run:"));
        nml_check_add_command(check, "sudo dmidecode -t 17");
    } else {
        nml_check_say(check, NML_REMEDY, TR("Smaller DIMMs are fine if the total size is enough."));
    }
}

static void run(struct nml_check *check)
{
    int channels = 0;
    int filled = 0;
    int sockets = 0;

    if (!nml_check_has_dimms(check)) {
        return;
    }
    for (int socket = INT_MIN; nml_next_socket(&check->machine->dimms, &socket);) {
        const struct filling filling = examine(check->machine, socket);

        if (filling.channels < 0 && (filling.population.modules < filling.population.slots ||
                                     check->machine->dimms_listed == NML_FILLED_SLOTS)) {
            nml_check_skip(check, TR("the number of memory channels is not known from the slot "
                                     "names or the processor model"));
            return;
        }
        sockets += socket >= 0;
        channels += NML_MAX(filling.channels, 0);
        filled += NML_MIN(filling.filled, NML_MAX(filling.channels, 0));
    }
    if (filled < channels) {
        report(check, filled, channels);
    } else if (nml_slots_are_nameless(check->machine)) {
        const struct nml_population all = nml_population_of(&check->machine->dimms, NML_UNKNOWN);

        if (all.modules < all.slots) {
            nml_check_skip_nameless(check);
        }
    } else if (sockets > 0 && sockets < check->machine->counts.packages) {
        nml_check_skip(check, TR("the list of DIMM slots is incomplete"));
    }
}

const struct nml_rule nml_channels_unpopulated_rule = {
    .id = "channels-unpopulated",
    .category = NML_CATEGORY_DIMMS,
    .run = run,
};
