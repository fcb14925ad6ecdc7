/* Where a program's cache lines came from. */
#include "view/text/measurements/pictures.h"

#include <math.h>

#include "view/notes/notes.h"
#include "view/text/measurements/bar_table.h"

#define TEXT_WIDTH 70

void nml_view_fills(const struct nml_page *page, const struct nml_machine *machine,
                    const struct nml_measurement *fills)
{
    struct nml_bars bars = nml_bars_begin(page, machine, fills, TR("From"));
    bool has_shares = false;

    NML_FOR_EACH (point, fills->points) {
        has_shares |= !isnan(nml_share_of_fills(fills, point));
    }
    bars.text_width = TEXT_WIDTH;
    nml_bars_heading(&bars, TR("Count"));
    nml_bars_heading(&bars, has_shares ? TR("Share") : "");
    NML_FOR_EACH (point, fills->points) {
        const double share = nml_share_of_fills(fills, point);
        const struct nml_phrase counted = nml_counted_time_phrase(point);
        struct nml_phrase note =
            nml_phrase_of("%s", page->style.verbose && point->events ? point->events : "");

        if (counted.text[0]) {
            nml_phrase_append(&note, TR(", "), counted.text);
        }
        nml_bars_label(&bars, nml_origin_label(point->origin));
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, nml_figure_of(fills, point->value).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      isnan(share) ? "" : nml_phrase_of("%.1f %%", 100 * share).text);
        nml_bars_bar(&bars, point->value, note.text);
    }
    nml_put_table(page, &bars.table, 2);
}
