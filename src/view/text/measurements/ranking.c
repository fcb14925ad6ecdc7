/* Placements side by side, and the command for the one that won. */
#include "view/text/measurements/pictures.h"

#include <math.h>

#include "base/units.h"
#include "plan/candidates.h"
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

/* The list is parsed and written again, so nothing from a saved file reaches a shell. */
static void put_run_command(const struct nml_page *page, const struct nml_point *point)
{
    struct nml_idset cpus = {0};

    if (!point->cpus || nml_idset_parse_list(point->cpus, &cpus) < 0 || nml_idset_is_empty(&cpus)) {
        return;
    }
    nml_text_puts(page->out, "    numalens run --cpus ");
    nml_idset_write(&cpus, page->out);
    nml_text_printf(page->out, "%s -- CMD\n",
                    point->placement == NML_INTERLEAVED ? " --memory interleave" : "");
}

static bool is_rival(const struct nml_point *a, const struct nml_point *b)
{
    return a->model == b->model && a->ring == b->ring;
}

static const struct nml_point *extreme_rival(const struct nml_measurement *queue,
                                             const struct nml_point *of, double sign)
{
    const struct nml_point *found = NULL;

    NML_FOR_EACH (point, queue->points) {
        if (is_rival(point, of) && !point->disturbed &&
            (!found || sign * point->value > sign * found->value)) {
            found = point;
        }
    }
    return found;
}

static struct nml_phrase rate_of(const struct nml_point *point)
{
    return nml_phrase_of("%s%s", nml_figure_phrase(point->value / MILLION).text,
                         nml_point_mark(point));
}

void nml_view_queue(const struct nml_page *page, const struct nml_machine *machine,
                    const struct nml_measurement *queue)
{
    const char *const headings[] = {TR("Ring"), TR("Placement"), TR("CPUs"), TR("Millions "),
                                    TR("Of best")};
    struct nml_bars bars = nml_bars_begin(page, queue, TR("Model"));

    (void)machine;
    bars.text_width = 70;
    for (size_t i = 0; i < NML_COUNT(headings); i++) {
        nml_bars_heading(&bars, headings[i]);
    }
    NML_FOR_EACH (point, queue->points) {
        const bool first = point == queue->points.items || !is_rival(point - 1, point);

        bars.longest = 0;
        NML_FOR_EACH (other, queue->points) {
            bars.longest = fmax(bars.longest, other->model == point->model ? other->value : 0);
        }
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

/* By the longest pipeline, with the ring that most programs have. */
void nml_conclude_queue(const struct nml_page *page, const struct nml_measurement *queue)
{
    const struct nml_point *judged = queue->points.items;
    const struct nml_point *best;
    const struct nml_point *worst;
    struct nml_text line = {0};

    NML_FOR_EACH (point, queue->points) {
        judged = point->model > judged->model ? point : judged;
    }
    best = extreme_rival(queue, judged, 1);
    worst = extreme_rival(queue, judged, -1);
    if (!best || !worst) {
        nml_put_labelled(
            page, "", 2,
            TR("No winner: every run was disturbed. Try again when the host is idle."));
        return;
    }
    NML_FOR_EACH (point, queue->points) {
        if (point->model == best->model && point->placement == best->placement &&
            point->ring > best->ring && !point->disturbed) {
            nml_text_printf(&line,
                            TR("At %s, the tuned ring (<numalens/ring.h>) moves %.1f times as many "
                               "items as the classic one. "),
                            name_of(best).text, point->value / best->value);
        }
    }
    if (best == worst) {
        nml_text_puts(&line, TR("There is no other placement to compare. To use this one:"));
    } else {
        nml_text_printf(&line, TR("With the %s ring, %s is fastest: %.1f times %s%s. To use it:"),
                        nml_names_get(&nml_ring_kind_names, best->ring), name_of(best).text,
                        best->value / worst->value, name_of(worst).text,
                        best->low <= worst->high ? TR(", though their runs overlap") : "");
    }
    nml_put_labelled(page, "", 2, nml_text_string(&line));
    page->out->failed |= nml_text_release(&line) < 0;
    put_run_command(page, best);
}

static const struct nml_point *find_standing(const struct nml_measurement *trial,
                                             enum nml_standing standing)
{
    NML_FOR_EACH (point, trial->points) {
        if (point->standing == standing) {
            return point;
        }
    }
    return NULL;
}

/* Enough digits to show a difference of one per cent. */
static struct nml_phrase fine_figure(double value)
{
    return value >= 1000 ? nml_phrase_of("%.0f", value) : nml_phrase_of("%#.4g", value);
}

void nml_view_trial(const struct nml_page *page, const struct nml_machine *machine,
                    const struct nml_measurement *trial)
{
    /* xgettext:no-c-format */
    const char *const interval = TR("95 % interval");
    const char *const headings[] = {TR("CPUs"), TR("Mean"), interval};
    const bool differs = find_standing(trial, NML_WORSE);
    const struct nml_point *best = find_standing(trial, NML_BEST);
    struct nml_bars bars = nml_bars_begin(page, trial, TR("Placement"));

    (void)machine;
    bars.text_width = 80;
    for (size_t i = 0; i < NML_COUNT(headings); i++) {
        nml_bars_heading(&bars, headings[i]);
    }
    NML_FOR_EACH (point, trial->points) {
        struct nml_phrase note = nml_phrase_of(
            "%s",
            differs && point->standing ? nml_names_get(&nml_standing_names, point->standing) : "");

        if (point->standing == NML_WORSE && best && best->value > 0) {
            note = nml_phrase_of(TR("worse, %+.0f %%"), 100 * (point->value / best->value - 1));
        }
        nml_bars_label(&bars, name_of(point).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, cpus_of(point).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, fine_figure(point->value).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      isnan(point->low + point->high)
                          ? "-"
                          : nml_phrase_of("%s-%s", fine_figure(point->low).text,
                                          fine_figure(point->high).text)
                                .text);
        nml_bars_bar(&bars, point->value, note.text);
    }
    nml_put_table(page, &bars.table, 2);
}

void nml_conclude_trial(const struct nml_page *page, const struct nml_measurement *trial)
{
    const struct nml_point *best = find_standing(trial, NML_BEST);
    struct nml_phrase tied = {{0}};
    bool unpinned_does = false;

    if (!best) {
        nml_put_labelled(page, "", 2, TR("No verdict: that takes two placements and five rounds."));
        return;
    }
    if (!find_standing(trial, NML_WORSE)) {
        nml_put_labelled(page, "", 2,
                         TR("No difference: these rounds tell none of the placements apart. More "
                            "--rounds can show a smaller one."));
        return;
    }
    NML_FOR_EACH (point, trial->points) {
        unpinned_does |= point->placement == NML_UNPINNED && point->standing != NML_WORSE;
        if (point->standing == NML_TIED) {
            nml_phrase_append(&tied, ", ", name_of(point).text);
        }
    }
    nml_put_labelled(
        page, "", 2,
        nml_phrase_of(
            TR("%s%s%s%s. %s"), tied.text[0] ? TR("No single winner: ") : TR("Winner: "),
            name_of(best).text, tied.text[0] ? TR(" cannot be told from ") : "", tied.text,
            unpinned_does ? TR("Nothing was shown to beat leaving it unpinned.") : TR("To use it:"))
            .text);
    if (!unpinned_does) {
        put_run_command(page, best);
    }
}
