/* Notes on the latency and the bandwidth of memory. */
#include "view/notes/notes.h"

#include <math.h>

#include "analyze/distances.h"
#include "base/units.h"

/* Within this, two latencies are the same. */
#define SAME_LATENCY_RATIO 1.1

void nml_explain_distances(struct nml_notes *notes, const struct nml_machine *machine,
                           const struct nml_measurement *latency)
{
    struct nml_distance_class class = {.distance = NML_LOCAL_DISTANCE};
    struct nml_text ratios = {0};
    struct nml_distance_class last = class;
    int classes = 0;
    double nearer_ratio = 0;
    bool misordered = false;

    while (nml_next_distance_class(machine, latency, &class)) {
        nml_text_puts(&ratios, ratios.length ? TR(", ") : "");
        nml_text_printf(&ratios, TR("%s (firmware claims %.1f)"),
                        nml_range_phrase(class.least_ratio, class.most_ratio).text,
                        (double)class.distance / NML_LOCAL_DISTANCE);
        misordered |= nearer_ratio > SAME_LATENCY_RATIO * class.least_ratio;
        nearer_ratio = NML_MAX(nearer_ratio, class.most_ratio);
        last = class;
        classes++;
    }
    if (classes == 1) {
        nml_notes_add(notes, "",
                      TR("Remote latency is %s times local latency; firmware claims %.1f."),
                      nml_range_phrase(last.least_ratio, last.most_ratio).text,
                      (double)last.distance / NML_LOCAL_DISTANCE);
    } else if (classes > 1) {
        nml_notes_add(notes, "", TR("Remote latency as a multiple of local latency: %s."),
                      nml_text_string(&ratios));
    }
    if (misordered) {
        nml_notes_add(notes, "", TR("Some nodes that firmware calls nearer are in fact slower."));
    }
    notes->failed |= nml_text_release(&ratios) < 0;
}

void nml_explain_place(struct nml_notes *notes, const struct nml_machine *machine,
                       const struct nml_measurement *sweep)
{
    const struct nml_point *point = sweep->points.items;
    const double clock_ghz = sweep->conditions.clock_ghz;

    (void)machine;
    if (!point->cpus || point->memory_node < 0) {
        return;
    }
    if (isnan(clock_ghz)) {
        nml_notes_add(notes, "", TR("It ran on CPU %s, with memory on node %d."), point->cpus,
                      point->memory_node);
    } else {
        nml_notes_add(notes, "",
                      TR("It ran on CPU %s at a measured %.2f GHz, with memory on node %d."),
                      point->cpus, clock_ghz, point->memory_node);
    }
}

void nml_explain_classes(struct nml_notes *notes, const struct nml_machine *machine,
                         const struct nml_measurement *by_cpu)
{
    (void)machine;
    NML_FOR_EACH (class, by_cpu->classes) {
        struct nml_text cpus = {0};

        nml_idset_write(&class->cpus, &cpus);
        nml_notes_add(
            notes, nml_phrase_of(TR("About %s ns:"), nml_figure_phrase(class->value).text).text,
            TRN("CPU %s", "CPUs %s", nml_idset_count(&class->cpus)), nml_text_string(&cpus));
        notes->failed |= nml_text_release(&cpus) < 0;
    }
}

void nml_explain_distribution(struct nml_notes *notes, const struct nml_machine *machine,
                              const struct nml_measurement *distribution)
{
    static const double shown[] = {1, 10, 25, 50, 75, 90, 99};
    struct nml_text line = {0};

    (void)machine;
    NML_FOR_EACH (point, distribution->points) {
        for (size_t i = 0; i < NML_COUNT(shown); i++) {
            if (fabs(point->percentile - shown[i]) < 1e-9) {
                nml_text_printf(&line, "%sp%g=%s", line.length ? "  " : "", shown[i],
                                nml_figure_phrase(point->value).text);
            }
        }
    }
    nml_notes_add_text(notes, TR("Percentiles:"), &line);
    NML_FOR_EACH (mode, distribution->modes) {
        nml_text_puts(&line, line.length ? TR(", ") : "");
        nml_text_printf(&line, TR("%s ns (%.0f %% of the lines)"),
                        nml_figure_phrase(mode->value).text, 100 * mode->share);
    }
    nml_text_puts(&line, distribution->modes.count ? "" : TR("none could be identified"));
    nml_notes_add_text(notes, TRN("Peak:", "Peaks:", distribution->modes.count), &line);
}

struct nml_phrase nml_note_knee(const struct nml_machine *machine,
                                const struct nml_measurement *loaded, const struct nml_point *point)
{
    (void)machine;
    (void)loaded;
    return nml_phrase_of("%s", point->knee == NML_YES ? TR("knee") : "");
}

void nml_explain_knee(struct nml_notes *notes, const struct nml_machine *machine,
                      const struct nml_measurement *loaded)
{
    (void)machine;
    NML_FOR_EACH (point, loaded->points) {
        if (point->knee == NML_YES) {
            return;
        }
    }
    nml_notes_add(notes, "",
                  TR("Latency did not rise sharply, so these cores did not saturate the memory."));
}

struct nml_phrase nml_note_saturation(const struct nml_machine *machine,
                                      const struct nml_measurement *scaling,
                                      const struct nml_point *point)
{
    const struct nml_point *points = scaling->points.items;
    const bool ends_series =
        point + 1 == points + scaling->points.count || point[1].domain != point->domain;
    const struct nml_point *first = point;
    bool saturated = false;

    (void)machine;
    if (point->knee == NML_YES) {
        return nml_phrase_of("%s", TR("saturated"));
    }
    while (ends_series && first > points && first[-1].domain == point->domain) {
        saturated |= (--first)->knee == NML_YES;
    }
    return nml_phrase_of("%s", first < point && !saturated ? TR("still rising") : "");
}
