/* DIMMs that differ from each other, or that run slower than they could. */
#include "diagnose/rules.h"

#include "base/units.h"
#include "diagnose/slots.h"
#include "hardware/platforms.h"

/* Firmware rounds 2,666.67 either way. */
#define SAME_SPEED_SHARE 0.97

static bool is_dram(const struct nml_dimm *dimm)
{
    return dimm->size_bytes > 0 && !dimm->persistent;
}

/* The DRAM of the filled channels or, where the slots do not name theirs, of the modules. */
struct shares {
    int64_t least_bytes;
    int64_t most_bytes;
    double total_bytes;
    int count;
    bool by_channel;
};

static int64_t share_of(const struct nml_dimms *dimms, const struct nml_dimm *slot, bool by_channel)
{
    struct nml_channel channel;

    if (!by_channel) {
        return is_dram(slot) ? slot->size_bytes : 0;
    }
    channel = nml_channel_of(dimms, slot);
    return channel.starts_here ? channel.dram_bytes : 0;
}

static struct shares find_shares(const struct nml_dimms *dimms)
{
    struct shares shares = {.least_bytes = INT64_MAX, .by_channel = true};

    NML_FOR_EACH (slot, *dimms) {
        shares.by_channel = shares.by_channel && slot->channel;
    }
    NML_FOR_EACH (slot, *dimms) {
        const int64_t bytes = share_of(dimms, slot, shares.by_channel);

        if (bytes > 0) {
            shares.least_bytes = NML_MIN(shares.least_bytes, bytes);
            shares.most_bytes = NML_MAX(shares.most_bytes, bytes);
            shares.total_bytes += (double)bytes;
            shares.count++;
        }
    }
    return shares;
}

static int count_of_size(const struct nml_dimms *dimms, int64_t size_bytes)
{
    int count = 0;

    NML_FOR_EACH (dimm, *dimms) {
        count += is_dram(dimm) && dimm->size_bytes == size_bytes;
    }
    return count;
}

/* As many of one size as of the other may well be one of each in every channel, which is even. */
static bool may_be_paired(const struct nml_machine *machine, const struct shares *shares)
{
    const int small = count_of_size(&machine->dimms, shares->least_bytes);
    const int channels =
        nml_platform_of(machine)->channels * NML_MIN(machine->counts.packages, NML_MAX_NODES);

    return !shares->by_channel && 2 * small == shares->count &&
           small == count_of_size(&machine->dimms, shares->most_bytes) && shares->count > channels;
}

/* The slots of the channels, or the modules, that are in the minority. */
static struct nml_phrase name_odd_slots(const struct nml_dimms *dimms, const struct shares *shares)
{
    const bool mostly_small = shares->total_bytes / shares->count <
                              (double)(shares->least_bytes + shares->most_bytes) / 2;
    const int64_t usual_bytes = mostly_small ? shares->least_bytes : shares->most_bytes;
    struct nml_phrase names = {{0}};

    NML_FOR_EACH (dimm, *dimms) {
        if (is_dram(dimm) && dimm->locator &&
            usual_bytes !=
                (shares->by_channel ? nml_channel_of(dimms, dimm).dram_bytes : dimm->size_bytes)) {
            nml_phrase_append(&names, ", ", dimm->locator);
        }
    }
    return names;
}

/* What each socket's larger channels hold beyond its smallest. Interleaving ends at the socket. */
static double count_surplus_bytes(const struct nml_dimms *dimms, bool by_channel)
{
    double surplus_bytes = 0;

    for (int socket = INT_MIN; nml_next_socket(dimms, &socket);) {
        int64_t least_bytes = INT64_MAX;
        int count = 0;

        NML_FOR_EACH (slot, *dimms) {
            const int64_t bytes = slot->socket == socket ? share_of(dimms, slot, by_channel) : 0;

            least_bytes = bytes > 0 ? NML_MIN(least_bytes, bytes) : least_bytes;
            surplus_bytes += (double)bytes;
            count += bytes > 0;
        }
        surplus_bytes -= (double)least_bytes * count;
    }
    return surplus_bytes;
}

static void give_cost_of_mixing(struct nml_check *check, const struct shares *shares)
{
    const double surplus_bytes = count_surplus_bytes(&check->machine->dimms, shares->by_channel);

    if (surplus_bytes > 0) {
        nml_check_say(
            check, NML_COST,
            TR("By arithmetic, %.0f %% of the memory cannot be spread over all its socket's "
               "channels, so a "
               "program's bandwidth depends on where its pages fall."),
            100 * surplus_bytes / shares->total_bytes);
    } else {
        nml_check_say(check, NML_COST,
                      TR("Programs on the smaller socket spill into remote memory sooner."));
    }
}

void nml_rule_dimms_mixed(struct nml_check *check)
{
    const struct nml_dimms *dimms = &check->machine->dimms;
    struct shares shares;
    struct nml_phrase odd;

    if (!nml_check_has_dimms(check)) {
        return;
    }
    shares = find_shares(dimms);
    if (shares.least_bytes >= shares.most_bytes) {
        return;
    }
    if (may_be_paired(check->machine, &shares)) {
        nml_check_skip(check,
                       TR("there are two sizes, and the slots' names do not tell their channels"));
        return;
    }
    odd = name_odd_slots(dimms, &shares);
    nml_check_report(check, NML_PROBLEM, NML_CERTAIN, NULL);
    nml_check_say(check, NML_SUMMARY, TR("%s differ in size, from %s to %s"),
                  shares.by_channel ? TR("the memory channels") : TR("the DIMMs"),
                  nml_size_phrase(shares.least_bytes).text,
                  nml_size_phrase(shares.most_bytes).text);
    for (int socket = INT_MIN; nml_next_socket(dimms, &socket);) {
        if (nml_population_of(dimms, socket).modules > 0) {
            nml_check_say(check, NML_EVIDENCE, "%s: %s.", nml_socket_phrase(socket).text,
                          nml_modules_phrase(dimms, socket).text);
        }
    }
    if (odd.text[0]) {
        nml_check_say(check, NML_EVIDENCE, TR("Unlike the rest: %s."), odd.text);
    }
    give_cost_of_mixing(check, &shares);
    nml_check_say(check, NML_REMEDY, TR("Give every channel the same modules, on every socket."));
}

struct speeds {
    int running_mts;
    int rated_mts;
    bool two_in_a_channel;
    bool persistent;
};

static struct speeds find_speeds(const struct nml_machine *machine)
{
    const int channels = nml_platform_of(machine)->channels;
    struct speeds speeds = {INT_MAX, INT_MAX, false, false};

    NML_FOR_EACH (dimm, machine->dimms) {
        speeds.persistent |= dimm->persistent;
        if (is_dram(dimm)) {
            speeds.running_mts = NML_MIN(speeds.running_mts, dimm->speed_mts);
            speeds.rated_mts = NML_MIN(speeds.rated_mts, dimm->rated_mts);
        }
    }
    for (int socket = INT_MIN; nml_next_socket(&machine->dimms, &socket);) {
        const struct nml_population population = nml_population_of(&machine->dimms, socket);

        speeds.two_in_a_channel |= population.channels >= 0 ? population.most_modules_in_channel > 1
                                                            : population.modules > channels;
    }
    return speeds;
}

void nml_rule_dimm_speed_below_rated(struct nml_check *check)
{
    const struct nml_platform *platform = nml_platform_of(check->machine);
    struct speeds speeds;
    int possible_mts;

    if (!nml_check_has_dimms(check)) {
        return;
    }
    speeds = find_speeds(check->machine);
    possible_mts = NML_MIN(speeds.rated_mts,
                           speeds.two_in_a_channel ? platform->double_mts : platform->single_mts);
    if (speeds.running_mts <= 0 || speeds.rated_mts <= 0 || speeds.rated_mts == INT_MAX) {
        nml_check_skip(check, TR("the DIMMs' speeds are unknown"));
    } else if (speeds.running_mts >= SAME_SPEED_SHARE * speeds.rated_mts) {
        return;
    } else if (possible_mts == 0 || speeds.persistent) {
        nml_check_skip(
            check, TR("the DIMMs run below their rating, but that may be the platform's limit"));
    } else if (speeds.running_mts < SAME_SPEED_SHARE * possible_mts) {
        nml_check_report(check, NML_ADVICE, NML_LIKELY, NULL);
        nml_check_say(check, NML_SUMMARY,
                      TR("The DIMMs run at %d MT/s, and could run at %d or more"),
                      speeds.running_mts, possible_mts);
        nml_check_say(
            check, NML_EVIDENCE,
            TR("The slowest is rated for %d MT/s, and with %s in a channel this processor "
               "takes at least %d."),
            speeds.rated_mts, speeds.two_in_a_channel ? TR("two") : TR("one"),
            speeds.two_in_a_channel ? platform->double_mts : platform->single_mts);
        nml_check_say(check, NML_COST, TR("By arithmetic, at least %.0f %% of the peak bandwidth."),
                      100 * (1 - (double)speeds.running_mts / possible_mts));
        nml_check_say(
            check, NML_REMEDY,
            TR("In the BIOS, set the memory frequency to Auto or its maximum, and choose a "
               "performance profile: those that save power slow the memory."));
    }
}
