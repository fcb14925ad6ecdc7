/* Memory channels without a DIMM. Each carries its share of the bandwidth, whatever the size. */
#include "diagnose/rules.h"

#include "diagnose/slots.h"
#include "hardware/platforms.h"

struct filling {
    struct nml_population population;
    /* NML_UNKNOWN if it cannot be told how many channels there should be. */
    int channels;
    int filled;
    /* The names say which channels are empty. Otherwise there are just too few modules. */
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
    const int usable = sockets * nml_platform_of(machine)->channels;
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
    struct nml_phrase filled = {{0}};

    if (filling->named) {
        nml_check_say(check, NML_EVIDENCE, TR("%s: %d of %d channels hold a DIMM; empty are %s."),
                      nml_socket_phrase(socket).text, filling->filled, filling->channels,
                      nml_empty_channels_phrase(dimms, socket).text);
        return;
    }
    NML_FOR_EACH (dimm, *dimms) {
        if (dimm->socket == socket && dimm->size_bytes > 0 && dimm->locator) {
            nml_phrase_append(&filled, ", ", dimm->locator);
        }
    }
    nml_check_say(check, NML_EVIDENCE, TR("%s: at most %d of %d channels hold a DIMM%s%s."),
                  nml_socket_phrase(socket).text, filling->filled, filling->channels,
                  filled.text[0] ? TR("; filled are ") : "", filled.text);
}

static void give_cost(struct nml_check *check, int filled, int channels)
{
    int slowest_mts = INT_MAX;

    NML_FOR_EACH (dimm, check->machine->dimms) {
        slowest_mts = dimm->speed_mts > 0 ? NML_MIN(slowest_mts, dimm->speed_mts) : slowest_mts;
    }
    nml_check_say(check, NML_COST,
                  TR("By arithmetic, peak bandwidth is at most %.0f %% of what it could be%s."),
                  100.0 * filled / channels,
                  slowest_mts == INT_MAX
                      ? ""
                      : nml_phrase_of(TR(": %.0f GB/s in place of %.0f"),
                                      NML_CHANNEL_GBS_PER_MTS * slowest_mts * filled,
                                      NML_CHANNEL_GBS_PER_MTS * slowest_mts * channels)
                            .text);
}

static void report(struct nml_check *check, int filled, int channels)
{
    const struct nml_machine *machine = check->machine;
    const bool slots_unseen = machine->dimms_listed == NML_FILLED_SLOTS;
    bool named = true;

    nml_check_report(check, NML_PROBLEM, slots_unseen ? NML_LIKELY : NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY, TR("%d of %d memory channels %s empty"), channels - filled,
                  channels, channels - filled == 1 ? "is" : "are");
    for (int socket = INT_MIN; nml_next_socket(&machine->dimms, &socket);) {
        const struct filling filling = examine(machine, socket);

        if (filling.filled < filling.channels) {
            give_evidence(check, socket, &filling);
            named = named && filling.named;
        }
    }
    give_cost(check, filled, channels);
    nml_check_say(check, NML_REMEDY,
                  TR("Fit one DIMM in each of the %d channels, all of one size%s."), channels,
                  named ? "" : TR(", in the slots that the board's manual names first"));
    nml_check_say(check, NML_REMEDY, "%s",
                  slots_unseen
                      ? TR("EDAC does not show whether the board has slots for them all; this "
                           "does: sudo dmidecode -t 17")
                      : TR("Smaller modules will do if the total is enough."));
}

void nml_rule_channels_unpopulated(struct nml_check *check)
{
    int channels = 0;
    int filled = 0;

    if (!nml_check_has_dimms(check)) {
        return;
    }
    for (int socket = INT_MIN; nml_next_socket(&check->machine->dimms, &socket);) {
        const struct filling filling = examine(check->machine, socket);

        if (filling.channels < 0 && (filling.population.modules < filling.population.slots ||
                                     check->machine->dimms_listed == NML_FILLED_SLOTS)) {
            nml_check_skip(
                check, TR("neither the slots' names nor the processor's model tell its channels"));
            return;
        }
        channels += NML_MAX(filling.channels, 0);
        filled += NML_MIN(filling.filled, NML_MAX(filling.channels, 0));
    }
    if (filled < channels) {
        report(check, filled, channels);
    }
}
