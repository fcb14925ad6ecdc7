#include "view/text/measurements/bar_table.h"

#include <math.h>

#include "view/captions.h"
#include "view/notes/notes.h"

#define MOST_BAR_WIDTH 40
#define USUAL_TEXT_WIDTH 42

struct nml_bars nml_bars_begin(const struct nml_page *page, const struct nml_machine *machine,
                               const struct nml_measurement *measurement, const char *label_heading)
{
    struct nml_bars bars = {.page = page,
                            .machine = machine,
                            .measurement = measurement,
                            .text_width = USUAL_TEXT_WIDTH};

    NML_FOR_EACH (point, measurement->points) {
        bars.longest = fmax(bars.longest, point->value);
    }
    nml_table_add(&bars.table, NML_RIGHT, NML_BOLD, label_heading);
    return bars;
}

void nml_bars_bar(struct nml_bars *bars, double value, const char *note)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const struct nml_style *style = &bars->page->style;
    const size_t room =
        NML_MIN(NML_MAX(style->width, bars->text_width + 10) - bars->text_width, MOST_BAR_WIDTH);
    const size_t length =
        value > 0 ? (size_t)lround(8 * (double)room * fmin(value / bars->longest, 1)) : 0;
    struct nml_text bar = {0};

    nml_text_repeat(&bar, style->utf8 ? "█" : "#", length / 8);
    nml_text_puts(&bar, style->utf8 ? eighths[length % 8] : "");
    nml_table_add(&bars->table, NML_LEFT, NML_CYAN, nml_text_string(&bar));
    nml_table_add(&bars->table, NML_LEFT, NML_PLAIN, note);
    bars->table.failed |= nml_text_release(&bar) < 0;
}

void nml_bars_label(struct nml_bars *bars, const char *label)
{
    nml_table_end_row(&bars->table);
    nml_table_add(&bars->table, NML_RIGHT, NML_PLAIN, label);
}

void nml_bars_point(struct nml_bars *bars, const struct nml_point *point)
{
    const struct nml_phrase figure = nml_figure_of(bars->measurement, point->value);
    const struct nml_phrase note = nml_note_of_point(bars->machine, bars->measurement, point);

    nml_table_add(&bars->table, NML_RIGHT, nml_point_is_reliable(point) ? NML_PLAIN : NML_YELLOW,
                  nml_phrase_of("%s%s", figure.text, nml_point_mark(point)).text);
    nml_bars_bar(bars, point->value,
                 nml_phrase_of("%s%s", point->knee == NML_YES ? "<- " : "", note.text).text);
}

void nml_bars_heading(struct nml_bars *bars, const char *heading)
{
    nml_table_add(&bars->table, NML_RIGHT, NML_BOLD, heading);
}
