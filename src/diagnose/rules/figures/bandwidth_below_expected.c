/* Memory that is read more slowly than on any healthy machine of the processor's line. */
#include <math.h>

#include "base/units.h"
#include "diagnose/rules/figures/judge.h"
#include "hardware/expected_text.h"
#include "model/host/topology.h"

/* Earlier findings that would explain it, the weightiest first. */
static const struct {
    const char *id;
    /* A peak that comes from the DIMMs already allows for it. */
    bool lowers_peak;
} causes[] = {
    {"node-without-memory", true},    {"channels-unpopulated", true},
    {"node-memory-uneven", true},     {"dimms-mixed", false},
    {"dimm-speed-below-rated", true}, {"cpu-frequency-scaling", false},
};

static void suspect_channels(struct nml_check *check, const struct nml_yardstick *yardstick,
                             const struct nml_abnormal *slow)
{
    const int channels = nml_useful_channels(yardstick->platform);
    const double filled = round(channels * slow->values.low / slow->expected.low);

    if (slow->expected.bottleneck == NML_BY_CHANNELS && !yardstick->layout_assumed) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("That is what about %.0f of a socket's %d channels would give."),
                      fmax(filled, 1), channels);
    }
    if (check->machine->dimms_listed == NML_ALL_SLOTS) {
        nml_check_say(check, NML_REMEDY,
                      TR("The likeliest cause is empty memory channels. Firmware's table does not "
                         "show them, so compare the DIMMs with the board's manual."));
        return;
    }
    nml_check_say(check, NML_REMEDY,
                  TR("The likeliest cause is empty memory channels, or slow DIMMs. To settle it, "
                     "give numalens the output of:"));
    nml_check_add_command(check, "sudo dmidecode -t 4,16,17");
}

static void name_cause(struct nml_check *check, const struct nml_yardstick *yardstick,
                       const struct nml_abnormal *slow)
{
    for (size_t i = 0; i < NML_COUNT(causes); i++) {
        if ((slow->expected.peak_assumed || !causes[i].lowers_peak) &&
            nml_was_found(check, causes[i].id)) {
            nml_check_say(check, NML_REMEDY,
                          TR("The likeliest cause is the finding %s; mend that first."),
                          causes[i].id);
            return;
        }
    }
    if (slow->expected.peak_assumed && !yardstick->platform->slots_irrelevant &&
        !nml_strings_contain(&check->snapshot->passed_checks, "channels-unpopulated")) {
        suspect_channels(check, yardstick, slow);
        return;
    }
    nml_check_say(check, NML_REMEDY,
                  TR("The likeliest cause is the BIOS: turn memory mirroring, lockstep and sparing "
                     "off, turn channel interleaving on, and choose the performance power profile. "
                     "Also look in the BMC's log for memory that was disabled."));
}

static void report_local(struct nml_check *check, const struct nml_yardstick *yardstick,
                         const struct nml_abnormal *slow)
{
    const struct nml_binding *binding = &slow->run->conditions.binding;
    const struct nml_idset tested = nml_local_nodes_of(yardstick, slow->run, slow->point);
    const struct nml_phrase figures =
        nml_expectation_phrase(slow->run, slow->values.low, slow->values.high, &slow->expected);
    const struct nml_phrase nodes = nml_idset_told("node", &slow->nodes);

    nml_report_abnormal(check, yardstick, &slow->nodes);
    nml_check_say(check, NML_SUMMARY, TR("Memory bandwidth is far below that of a healthy %s"),
                  yardstick->platform->name);
    nml_check_say(check, NML_EVIDENCE,
                  nml_idset_count(&tested) > 1 ? TR("%s together: %s.") : TR("%s: %s."), nodes.text,
                  figures.text);
    nml_check_say(check, NML_EVIDENCE, "%s", nml_peak_phrase(yardstick, &slow->expected).text);
    nml_check_say(check, NML_COST,
                  TR("Measured, against published figures: programs that are limited by memory "
                     "bandwidth get at most %.0f %% of a healthy machine's."),
                  100 * slow->values.high / slow->expected.low);
    name_cause(check, yardstick, slow);
    if (nml_measurement_is_from(slow->run, "STREAM") && nml_idset_count(&tested) > 1 &&
        binding->bound != NML_YES) {
        nml_check_say(check, NML_REMEDY,
                      TR("STREAM also reads low if its threads move between nodes; "
                         "OMP_PROC_BIND=spread stops that."));
    }
    nml_advise_repeating(check, "numalens bandwidth");
}

static void report_remote(struct nml_check *check, const struct nml_yardstick *yardstick,
                          const struct nml_abnormal *slow)
{
    const struct nml_healthy *healthy = yardstick->healthy;
    const struct nml_phrase values = nml_range_phrase(slow->values.low, slow->values.high);

    nml_report_abnormal(check, yardstick, &slow->nodes);
    nml_check_say(check, NML_SUMMARY,
                  TR("Bandwidth between the sockets is far below that of a healthy %s"),
                  yardstick->platform->name);
    if (healthy->low_remote_gbs > 0) {
        nml_check_say(check, NML_EVIDENCE,
                      TR("The other socket's memory gives %s GB/s; healthy: %s GB/s."), values.text,
                      nml_span_phrase(healthy->low_remote_gbs, healthy->high_remote_gbs).text);
        nml_check_say(
            check, NML_COST,
            TR("Measured, against published figures: programs that read the other socket's "
               "memory get at most %.0f %% of a healthy machine's bandwidth."),
            100 * slow->values.high / healthy->low_remote_gbs);
    } else {
        nml_check_say(check, NML_EVIDENCE, TR("The other socket's memory gives %s GB/s."),
                      values.text);
        nml_check_say(check, NML_COST,
                      TR("Measured: programs that read the other socket's memory get under a tenth "
                         "of the local bandwidth."));
    }
    nml_check_say(
        check, NML_REMEDY,
        TR("The likeliest cause is a link between the sockets that is off or slow. In "
           "the BIOS, enable all UPI, QPI or xGMI links at their top speed, and look in the "
           "BMC's log for links that failed to train."));
    nml_advise_repeating(check, "numalens bandwidth");
}

static void skip(struct nml_check *check, const struct nml_yardstick *yardstick,
                 const struct nml_judgement *judgement)
{
    if (yardstick->layout_assumed || check->machine->counts.cores < 1) {
        nml_check_skip(check,
                       TR("the sockets, nodes or cores are unknown; add the whole output of:"));
        nml_check_add_command(check, "lscpu");
        return;
    }
    if (judgement->doubtful) {
        nml_check_skip(check, TR("a figure is below the healthy range, but slower DIMMs would "
                                 "explain that; to tell, add the whole output of:"));
        nml_check_add_command(check, "sudo dmidecode -t 4,16,17");
        return;
    }
    nml_check_skip(check, nml_idset_is_empty(&judgement->judged)
                              ? TR("no undisturbed run read local memory with enough threads and a "
                                   "large enough buffer; on the idle host, run:")
                              : TR("only some nodes were measured; on the idle host, run:"));
    nml_check_add_command(check, "numalens bandwidth");
}

static void run(struct nml_check *check)
{
    const struct nml_idset with_memory = nml_nodes_with_memory(check->machine);
    const struct nml_idset listed = nml_node_ids(check->machine);
    const struct nml_idset memoryless = nml_idset_minus(&listed, &with_memory);
    struct nml_yardstick yardstick;
    struct nml_judgement judgement;
    struct nml_idset left;

    nml_yardstick_init(&yardstick, check->machine);
    if (!nml_check_has_figures(check, &yardstick, true)) {
        return;
    }
    nml_judge_figures(check, &yardstick, true, &judgement);
    left = nml_idset_minus(&yardstick.nodes, &judgement.judged);
    left = nml_idset_minus(&left, &memoryless);
    if (judgement.local.point) {
        report_local(check, &yardstick, &judgement.local);
    } else if (judgement.remote.point) {
        report_remote(check, &yardstick, &judgement.remote);
    } else if (!nml_idset_is_empty(&left) || nml_idset_is_empty(&judgement.judged)) {
        skip(check, &yardstick, &judgement);
    }
}

const struct nml_rule nml_bandwidth_below_expected_rule = {
    .id = "bandwidth-below-expected",
    .category = NML_CATEGORY_FIGURES,
    .run = run,
};
