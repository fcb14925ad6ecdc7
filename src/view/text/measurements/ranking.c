/* Placements side by side. */
#include "view/text/measurements/pictures.h"

#include <math.h>

#include "base/units.h"
#include "plan/candidates.h"
#include "view/notes/notes.h"
#include "view/text/measurements/bar_table.h"

#define MILLION 1e6
#define WIDEST_CPU_LIST 24

static struct nml_phrase name_of(const struct nml_point *point)
{
    return nml_arrangement_phrase(point->placement, point->cpu_node);
}

static struct nml_phrase cpus_of(const struct nml_point *point)
{
    const char *cpus = point->cpus ? point->cpus : TR("any");

    return nml_string_width(cpus) > WIDEST_CPU_LIST
               ? nml_phrase_of("%.*s...", WIDEST_CPU_LIST - 3, cpus)
               : nml_phrase_of("%s", cpus);
}

static bool is_same_series(const struct nml_point *a, const struct nml_point *b)
{
    return a->model == b->model && a->ring == b->ring;
}

static struct nml_phrase rate_of(const struct nml_point *point)
{
    return nml_phrase_of("%s%s", nml_figure_phrase(point->value / MILLION).text,
                         nml_point_mark(point));
}

void nml_view_queue(const struct nml_page *page, const struct nml_machine *machine,
                    const struct nml_measurement *queue)
{
    /* The space stands above the figures' marks. */
    const struct nml_phrase millions = nml_phrase_of("%s ", TR("Millions"));
    const char *const headings[] = {TR("Ring"), TR("Placement"), TR("CPUs"), millions.text,
                                    TR("Of best")};
    struct nml_bars bars = nml_bars_begin(page, machine, queue, TR("Model"));

    bars.text_width = 70;
    for (size_t i = 0; i < NML_COUNT(headings); i++) {
        nml_bars_heading(&bars, headings[i]);
    }
    NML_FOR_EACH (point, queue->points) {
        const bool first = point == queue->points.items || !is_same_series(point - 1, point);

        bars.longest = nml_best_queue_rate(queue, point);
        nml_bars_label(&bars, first ? nml_names_get(&nml_queue_model_names, point->model) : "");
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      first ? nml_names_get(&nml_ring_kind_names, point->ring) : "");
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, name_of(point).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, cpus_of(point).text);
        nml_table_add(&bars.table, NML_RIGHT, nml_point_is_reliable(point) ? NML_PLAIN : NML_YELLOW,
                      rate_of(point).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      nml_phrase_of("%.0f %%", 100 * point->value / bars.longest).text);
        nml_bars_bar(&bars, point->value, "");
    }
    nml_put_table(page, &bars.table, 2);
}

void nml_view_trial(const struct nml_page *page, const struct nml_machine *machine,
                    const struct nml_measurement *trial)
{
    /* xgettext:no-c-format */
    const char *const interval = TR("95 % interval");
    const char *const headings[] = {TR("CPUs"), TR("Mean"), interval};
    struct nml_bars bars = nml_bars_begin(page, machine, trial, TR("Placement"));

    bars.text_width = 80;
    for (size_t i = 0; i < NML_COUNT(headings); i++) {
        nml_bars_heading(&bars, headings[i]);
    }
    NML_FOR_EACH (point, trial->points) {
        nml_bars_label(&bars, name_of(point).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, cpus_of(point).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, nml_figure_of(trial, point->value).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      isnan(point->low + point->high)
                          ? "-"
                          : nml_phrase_of("%s-%s", nml_figure_of(trial, point->low).text,
                                          nml_figure_of(trial, point->high).text)
                                .text);
        nml_bars_bar(&bars, point->value, nml_note_of_point(machine, trial, point).text);
    }
    nml_put_table(page, &bars.table, 2);
}
