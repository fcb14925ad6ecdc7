/* Memory that answers more slowly than on any healthy machine of the processor's line. */
#include <math.h>

#include "diagnose/rules/figures/judge.h"
#include "hardware/expected_text.h"

/* No healthy machine's other socket is nearer than this, as a multiple of its local latency. */
#define LEAST_REMOTE_RATIO 1.25

/* Whether each socket reaches the other's memory about as fast as its own. */
static bool is_flat(const struct nml_yardstick *yardstick, const struct nml_measurement *matrix)
{
    int cells = 0;

    if (!matrix || matrix->kind != NML_LATENCY_MATRIX) {
        return false;
    }
    NML_FOR_EACH (point, matrix->points) {
        if (nml_crosses_sockets(yardstick, point->cpu_node, point->memory_node)) {
            const struct nml_point *local =
                nml_measurement_cell(matrix, point->cpu_node, point->cpu_node);

            if (!nml_point_is_reliable(local) || !nml_point_is_reliable(point) ||
                point->value >= LEAST_REMOTE_RATIO * local->value) {
                return false;
            }
            cells++;
        }
    }
    return cells > 0;
}

/* Below the limit too, a flat matrix is abnormal if its local latency is above the healthy range.
 */
static void find_interleaving(const struct nml_yardstick *yardstick,
                              const struct nml_measurement *matrix, struct nml_abnormal *slow)
{
    if (!is_flat(yardstick, matrix) || matrix->conditions.host_busy == NML_YES) {
        return;
    }
    NML_FOR_EACH (point, matrix->points) {
        const struct nml_expectation expected = nml_expect_latency(yardstick, matrix, point);

        if (point->cpu_node == point->memory_node && point->value > expected.high) {
            nml_idset_add(&slow->nodes, point->cpu_node);
            nml_range_add(&slow->values, point->value);
            slow->run = matrix;
            slow->point = point;
            slow->expected = expected;
        }
    }
}

static void name_cause(struct nml_check *check, const struct nml_yardstick *yardstick,
                       const struct nml_abnormal *slow)
{
    if (is_flat(yardstick, slow->run)) {
        nml_check_say(check, NML_EVIDENCE, TR("The other socket's memory is about as fast."));
        nml_check_say(check, NML_REMEDY,
                      TR("The likeliest cause is memory that is interleaved across the sockets: by "
                         "the BIOS, or because the test could not place it."));
    } else if (slow->expected.remote) {
        nml_check_say(check, NML_REMEDY,
                      TR("The likeliest cause is a slow link between the sockets. In the BIOS, "
                         "give the links their top speed, and turn their power saving off."));
    } else if (nml_was_found(check, "numa-interleaved")) {
        nml_check_say(check, NML_REMEDY,
                      TR("The likeliest cause is the finding %s; mend that first."),
                      "numa-interleaved");
    } else if (nml_was_found(check, "cpu-frequency-scaling")) {
        nml_check_say(check, NML_REMEDY,
                      TR("The likeliest cause is the finding %s; mend that first."),
                      "cpu-frequency-scaling");
    } else {
        nml_check_say(check, NML_REMEDY,
                      TR("The likeliest cause is a power-saving BIOS profile, which slows the "
                         "processor's fabric and memory clocks: choose the performance profile."));
        if (check->machine->dimms.count == 0) {
            nml_check_say(check, NML_REMEDY,
                          TR("To rule out slow DIMMs, give numalens the output of:"));
            nml_check_add_command(check, "sudo dmidecode -t 4,16,17");
        }
    }
}

static void report(struct nml_check *check, const struct nml_yardstick *yardstick,
                   const struct nml_abnormal *slow)
{
    const struct nml_phrase figures =
        nml_expectation_phrase(slow->run, slow->values.low, slow->values.high, &slow->expected);
    const double healthy_ns = fmin(slow->expected.high, slow->expected.normal);

    nml_report_abnormal(check, yardstick, &slow->nodes);
    nml_check_say(check, NML_SUMMARY,
                  slow->expected.remote
                      ? TR("Latency between the sockets is far above that of a healthy %s")
                      : TR("Memory latency is above that of a healthy %s"),
                  yardstick->platform->name);
    nml_check_say(check, NML_EVIDENCE, TR("%s: %s."), nml_idset_told("node", &slow->nodes).text,
                  figures.text);
    nml_check_say(
        check, NML_COST,
        TR("Measured, against published figures: each such load that misses the caches "
           "takes %s ns longer than on the slowest healthy machine."),
        nml_span_phrase(slow->values.low - healthy_ns, slow->values.high - healthy_ns).text);
    name_cause(check, yardstick, slow);
    nml_advise_repeating(check, "numalens latency");
}

static void run(struct nml_check *check)
{
    struct nml_yardstick yardstick;
    struct nml_judgement judgement;

    nml_yardstick_init(&yardstick, check->machine);
    if (!nml_check_has_figures(check, &yardstick, false)) {
        return;
    }
    nml_judge_figures(check, &yardstick, false, &judgement);
    if (!judgement.local.point) {
        find_interleaving(&yardstick, nml_trusted_matrix(check->snapshot, NML_LATENCY_MATRIX),
                          &judgement.local);
    }
    if (judgement.local.point || judgement.remote.point) {
        report(check, &yardstick, judgement.local.point ? &judgement.local : &judgement.remote);
    } else if (nml_idset_is_empty(&judgement.judged)) {
        nml_check_skip(check, TR("no undisturbed run is known to have timed local memory, out of "
                                 "reach of the caches and prefetchers; on the idle host, run:"));
        nml_check_add_command(check, "numalens latency");
    }
}

const struct nml_rule nml_latency_above_expected_rule = {
    .id = "latency-above-expected",
    .category = NML_CATEGORY_FIGURES,
    .run = run,
};
