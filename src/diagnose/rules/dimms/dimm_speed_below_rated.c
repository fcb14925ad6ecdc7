/* DIMMs that run slower than both they and the processor could. */
#include "diagnose/rules/dimms/layout.h"
#include "hardware/dimm_rates.h"
#include "hardware/platforms.h"

/* Firmware rounds 2,666.67 either way. */
#define SAME_SPEED_SHARE 0.97
/* Worth a word even if the processor is unknown. */
#define FAR_BELOW_SHARE 0.7

struct speeds {
    int running_mts;
    int rated_mts;
    bool persistent;
};

static bool counts(const struct nml_dimm *dimm)
{
    return nml_is_dram(dimm) || (dimm->size_bytes < 0 && dimm->speed_mts > 0);
}

static struct speeds find_speeds(const struct nml_machine *machine)
{
    struct speeds speeds = {INT_MAX, INT_MAX, false};

    NML_FOR_EACH (dimm, machine->dimms) {
        speeds.persistent |= dimm->persistent;
        if (counts(dimm)) {
            speeds.running_mts = NML_MIN(speeds.running_mts, dimm->speed_mts);
            speeds.rated_mts = NML_MIN(speeds.rated_mts, dimm->rated_mts);
        }
    }
    return speeds;
}

static bool are_known(const struct speeds *speeds)
{
    return speeds->running_mts > 0 && speeds->rated_mts > 0 && speeds->rated_mts < INT_MAX;
}

static bool runs_below(const struct speeds *speeds, int limit_mts)
{
    return speeds->running_mts < SAME_SPEED_SHARE * NML_MIN(speeds->rated_mts, limit_mts);
}

/* All channels run at the rate of the slowest. Persistent memory may set that rate too. */
static bool report_if_slow(struct nml_check *check, const struct speeds *speeds, int in_channel)
{
    int possible_mts = speeds->persistent ? 0 : INT_MAX;

    NML_FOR_EACH (dimm, check->machine->dimms) {
        if (counts(dimm)) {
            const int assured_mts = nml_assured_mts(check->machine, dimm, in_channel);

            possible_mts = NML_MIN(possible_mts, assured_mts);
        }
    }
    if (!runs_below(speeds, possible_mts)) {
        return false;
    }
    nml_check_report(check, NML_ADVICE, NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY,
                  TR("The DIMMs run at %d MT/s, but could run at %d MT/s or more"),
                  speeds->running_mts, possible_mts);
    nml_check_say(check, NML_EVIDENCE,
                  TRN("The slowest DIMM is rated for %d MT/s. With %d DIMM per channel, this "
                      "processor runs such DIMMs at %d MT/s or more.",
                      "The slowest DIMM is rated for %d MT/s. With %d DIMMs per channel, this "
                      "processor runs such DIMMs at %d MT/s or more.",
                      in_channel),
                  speeds->rated_mts, in_channel, possible_mts);
    nml_check_say(check, NML_COST,
                  TR("Calculated: at least %.0f %% of the peak bandwidth is lost."),
                  100 * (1 - (double)speeds->running_mts / possible_mts));
    nml_check_say(check, NML_REMEDY,
                  TR("In the BIOS, set the memory frequency to Auto or its maximum. Also choose a "
                     "performance profile, because power-saving profiles slow the memory."));
    return true;
}

static void mention(struct nml_check *check, const struct speeds *speeds)
{
    nml_check_report(check, NML_NOTE, NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY, TR("A DIMM runs at %d MT/s, but is rated for %d MT/s"),
                  speeds->running_mts, speeds->rated_mts);
    nml_check_say(
        check, NML_EVIDENCE,
        TR("The list of DIMM slots is incomplete, and the processor's limit is unknown."));
    nml_check_say(
        check, NML_COST,
        TR("Calculated: up to %.0f %% of the peak bandwidth is lost, unless the processor "
           "or another DIMM can go no faster."),
        100 * (1 - (double)speeds->running_mts / speeds->rated_mts));
    nml_check_say(check, NML_REMEDY, TR("To find out, give numalens the whole output of:"));
    nml_check_add_command(check, "sudo dmidecode -t 4,16,17");
}

static int guess_most_in_channel(const struct nml_machine *machine)
{
    return nml_top_mts(machine, 3) > 0 ? 3 : 2;
}

/* A slow DIMM is slow whatever the rest are, but unlisted ones may share its channel. */
static bool report_on_partial_list(struct nml_check *check)
{
    const struct nml_machine *machine = check->machine;
    const struct speeds speeds = find_speeds(machine);

    if (machine->virtual_machine == NML_YES || nml_platform_of(machine)->slots_irrelevant ||
        speeds.persistent || !are_known(&speeds)) {
        return false;
    }
    if (nml_top_mts(machine, 1) == 0 && speeds.running_mts < FAR_BELOW_SHARE * speeds.rated_mts) {
        mention(check, &speeds);
        return true;
    }
    return report_if_slow(check, &speeds, guess_most_in_channel(machine));
}

static void judge(struct nml_check *check, const struct nml_layout *layout)
{
    const struct speeds speeds = find_speeds(check->machine);
    /* The bounds of the number of DIMMs in the fullest channel. */
    int fewest = 1;
    int most = 1;
    int top_mts;

    NML_FOR_EACH (channel, layout->channels) {
        fewest = most = NML_MAX(most, channel->slots.modules);
    }
    NML_FOR_EACH (socket, layout->sockets) {
        const int modules = socket->slots.modules;

        if (socket->channels.count == 0 && socket->processor_channels > 0) {
            fewest = NML_MAX(fewest, (modules - 1) / socket->processor_channels + 1);
            most = NML_MAX(most, NML_MIN(modules, nml_most_slots_in_channel(socket)));
        } else if (socket->channels.count == 0) {
            most = NML_MAX(most, NML_MIN(modules, guess_most_in_channel(check->machine)));
        }
    }
    top_mts = nml_top_mts(check->machine, fewest);
    if (!are_known(&speeds)) {
        nml_check_skip(check, TR("the DIMMs' speeds are unknown"));
    } else if (runs_below(&speeds, top_mts > 0 ? top_mts : INT_MAX) &&
               !report_if_slow(check, &speeds, most)) {
        nml_check_skip(check, TR("the DIMMs run below their rated speed, but that may be the limit "
                                 "of the processor, the board or this kind of DIMM"));
    }
}

static void run(struct nml_check *check)
{
    if (!nml_slots_are_partial(check->machine) || !report_on_partial_list(check)) {
        nml_judge_layout(check, judge);
    }
}

const struct nml_rule nml_dimm_speed_below_rated_rule = {
    .id = "dimm-speed-below-rated",
    .category = NML_CATEGORY_DIMMS,
    .run = run,
};
