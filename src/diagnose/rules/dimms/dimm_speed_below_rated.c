/* DIMMs that run slower than both they and the processor could. */
#include "diagnose/check.h"
#include "diagnose/rules/dimms/slots.h"
#include "hardware/platforms.h"

/* Firmware rounds 2,666.67 either way. */
#define SAME_SPEED_SHARE 0.97
/* Worth a word even if the processor is unknown. */
#define FAR_BELOW_SHARE 0.7

struct speeds {
    int running_mts;
    int rated_mts;
    bool two_in_a_channel;
    bool persistent;
};

static struct speeds find_speeds(const struct nml_machine *machine)
{
    const int channels = nml_useful_channels(nml_platform_of(machine));
    struct speeds speeds = {INT_MAX, INT_MAX, false, false};

    NML_FOR_EACH (dimm, machine->dimms) {
        speeds.persistent |= dimm->persistent;
        if (nml_is_dram(dimm) || (dimm->size_bytes < 0 && dimm->speed_mts > 0)) {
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

static void report(struct nml_check *check, const struct speeds *speeds, int limit_mts)
{
    const int possible_mts = NML_MIN(speeds->rated_mts, limit_mts);

    nml_check_report(check, NML_ADVICE, NML_LIKELY, NULL);
    nml_check_say(check, NML_SUMMARY,
                  TR("The DIMMs run at %d MT/s, but could run at %d MT/s or more"),
                  speeds->running_mts, possible_mts);
    nml_check_say(check, NML_EVIDENCE,
                  speeds->two_in_a_channel
                      ? TR("The slowest DIMM is rated for %d MT/s. With two DIMMs per channel, "
                           "this processor supports at least %d MT/s.")
                      : TR("The slowest DIMM is rated for %d MT/s. With one DIMM per channel, this "
                           "processor supports at least %d MT/s."),
                  speeds->rated_mts, limit_mts);
    nml_check_say(check, NML_COST,
                  TR("Calculated: at least %.0f %% of the peak bandwidth is lost."),
                  100 * (1 - (double)speeds->running_mts / possible_mts));
    nml_check_say(check, NML_REMEDY,
                  TR("In the BIOS, set the memory frequency to Auto or its maximum. Also choose a "
                     "performance profile, because power-saving profiles slow the memory."));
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

/* A slow DIMM is slow whatever the rest are, but an unlisted one may share its channel. */
static bool report_on_partial_list(struct nml_check *check, struct speeds speeds)
{

    if (check->machine->virtual_machine == NML_YES || speeds.persistent ||
        speeds.running_mts <= 0 || speeds.rated_mts == INT_MAX) {
        return false;
    }
    speeds.two_in_a_channel = true;
    if (speeds.running_mts <
        SAME_SPEED_SHARE * NML_MIN(speeds.rated_mts, nml_top_mts(check->machine, 2))) {
        report(check, &speeds, nml_top_mts(check->machine, 2));
    } else if (nml_top_mts(check->machine, 1) == 0 &&
               speeds.running_mts < FAR_BELOW_SHARE * speeds.rated_mts) {
        mention(check, &speeds);
    } else {
        return false;
    }
    return true;
}

static void run(struct nml_check *check)
{
    const struct speeds speeds = find_speeds(check->machine);
    int limit_mts;
    int possible_mts;

    if ((nml_slots_are_partial(check->machine) && report_on_partial_list(check, speeds)) ||
        !nml_check_has_dimms(check)) {
        return;
    }
    limit_mts =
        speeds.two_in_a_channel ? nml_top_mts(check->machine, 2) : nml_top_mts(check->machine, 1);
    possible_mts = NML_MIN(speeds.rated_mts, limit_mts);
    if (speeds.running_mts <= 0 || speeds.rated_mts <= 0 || speeds.rated_mts == INT_MAX) {
        nml_check_skip(check, TR("the DIMMs' speeds are unknown"));
    } else if (speeds.running_mts >= SAME_SPEED_SHARE * speeds.rated_mts) {
        return;
    } else if (possible_mts == 0 || speeds.persistent) {
        nml_check_skip(
            check,
            TR("the DIMMs run below their rated speed, but that may be the processor's limit"));
    } else if (nml_slots_are_nameless(check->machine)) {
        if (!report_on_partial_list(check, speeds)) {
            nml_check_skip_nameless(check);
        }
    } else if (speeds.running_mts < SAME_SPEED_SHARE * possible_mts) {
        report(check, &speeds, limit_mts);
    }
}

const struct nml_rule nml_dimm_speed_below_rated_rule = {
    .id = "dimm-speed-below-rated",
    .category = NML_CATEGORY_DIMMS,
    .run = run,
};
