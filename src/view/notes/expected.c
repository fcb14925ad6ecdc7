/* Beside each figure of memory, what healthy machines reach. */
#include "view/notes/notes.h"

#include <math.h>

#include "diagnose/facts.h"
#include "hardware/expected_text.h"

#define MOST_LINES 8

/* Figures that are held against the same expectation. */
struct line {
    struct nml_expectation expected;
    enum nml_traffic traffic;
    struct nml_idset nodes;
    struct nml_range values;
};

struct lines {
    struct line items[MOST_LINES];
    size_t count;
};

static bool is_same(double a, double b)
{
    return isnan(a) ? isnan(b) : fabs(a - b) <= 0.01 * a;
}

static bool is_worth_a_line(const struct nml_point *point, const struct nml_expectation *expected)
{
    if (expected->low > 0 || expected->remote) {
        return expected->low > 0;
    }
    /* The other mixes have their share of the peak beside their bars. */
    return point->traffic <= NML_TRAFFIC_READ && (expected->peak_gbs > 0 || expected->normal > 0);
}

static void add_point(struct lines *lines, const struct nml_point *point,
                      const struct nml_expectation *expected)
{
    struct line *line = lines->items;

    while (line < lines->items + lines->count &&
           !(line->traffic == point->traffic && line->expected.remote == expected->remote &&
             is_same(line->expected.low, expected->low) &&
             is_same(line->expected.peak_gbs, expected->peak_gbs))) {
        line++;
    }
    if (line == lines->items + MOST_LINES) {
        return;
    }
    if (line == lines->items + lines->count) {
        *line = (struct line){.expected = *expected, .traffic = point->traffic};
        lines->count++;
    }
    nml_idset_add(&line->nodes, point->cpu_node);
    nml_range_add(&line->values, point->value);
}

static struct nml_phrase label_of(const struct nml_measurement *run, const struct lines *lines,
                                  const struct line *line)
{
    int local_lines = 0;

    NML_FOR_EACH (other, *lines) {
        local_lines += !other->expected.remote;
    }
    if (line->traffic) {
        return nml_phrase_of(TR("%s:"), nml_names_get(&nml_traffic_names, line->traffic));
    }
    if (line->expected.remote) {
        return nml_phrase_of("%s", TR("Other socket:"));
    }
    if (local_lines > 1 && !nml_idset_is_empty(&line->nodes)) {
        return nml_phrase_of(TR("Local, %s:"), nml_idset_told("node", &line->nodes).text);
    }
    return nml_phrase_of("%s", run->kind == NML_LOADED_LATENCY ? TR("Idle:") : TR("Local:"));
}

/* Once for a machine is enough, so only the main tests say it. */
static void explain_absence(struct nml_notes *notes, const struct nml_yardstick *yardstick,
                            const struct nml_measurement *run)
{
    const struct nml_machine *machine = yardstick->machine;
    const struct nml_healthy *healthy = yardstick->healthy;
    const bool bandwidth = nml_higher_is_better(run);

    if (run->kind != NML_LATENCY_MATRIX && run->kind != NML_BANDWIDTH_MATRIX &&
        !nml_measurement_is_from(run, "STREAM")) {
        return;
    }
    if (bandwidth && machine->virtual_machine == NML_YES) {
        nml_notes_add(notes, "",
                      TR("A virtual machine gets a share of its host's bandwidth, so it has no "
                         "healthy range."));
    } else if (machine->model && (bandwidth ? healthy->low_percent : healthy->limit_ns) == 0) {
        nml_notes_add(notes, "",
                      TR("No figures of healthy machines are known for this processor."));
    } else if (machine->model && machine->virtual_machine == NML_YES) {
        nml_notes_add(notes, "",
                      TR("That range is a host's. A virtual machine's latency is not judged."));
    } else if (!machine->model || (bandwidth && yardstick->layout_assumed)) {
        nml_notes_add(notes, "", TR("To compare this with healthy machines, add lscpu's output."));
    }
}

void nml_explain_expected(struct nml_notes *notes, const struct nml_machine *machine,
                          const struct nml_measurement *run)
{
    const struct nml_expectation *with_peak = NULL;
    struct nml_yardstick yardstick;
    struct lines lines = {.count = 0};
    bool has_range = false;

    nml_yardstick_init(&yardstick, machine);
    NML_FOR_EACH (point, run->points) {
        const struct nml_expectation expected = nml_expect(&yardstick, run, point);

        if (is_worth_a_line(point, &expected)) {
            add_point(&lines, point, &expected);
        }
    }
    NML_FOR_EACH (line, lines) {
        nml_notes_add(
            notes, label_of(run, &lines, line).text, "%s",
            nml_expectation_phrase(run, line->values.low, line->values.high, &line->expected).text);
        with_peak = line->expected.peak_gbs > 0 ? &line->expected : with_peak;
        has_range |= line->expected.low > 0;
    }
    if (with_peak) {
        nml_notes_add(notes, "", "%s", nml_peak_phrase(&yardstick, with_peak).text);
    }
    if (has_range && yardstick.healthy->borrowed) {
        nml_notes_add(notes, "", TR("The healthy range is that of similar processors."));
    }
    explain_absence(notes, &yardstick, run);
}

struct nml_phrase nml_note_share_of_peak(const struct nml_machine *machine,
                                         const struct nml_measurement *mix,
                                         const struct nml_point *point)
{
    (void)machine;
    (void)mix;
    return point->peak_gbs > 0
               ? nml_phrase_of(TR("%.0f %% of peak"), 100 * point->value / point->peak_gbs)
               : (struct nml_phrase){{0}};
}
