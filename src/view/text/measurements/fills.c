/* Where a program's cache lines came from, and what else was seen of it. */
#include "view/text/measurements/pictures.h"

#include <math.h>

#include "base/units.h"
#include "view/text/measurements/bar_table.h"

#define LABEL_COLUMN 16
#define ALL_OF_THE_TIME 0.995

void nml_view_fills(const struct nml_page *page, const struct nml_machine *machine,
                    const struct nml_measurement *fills)
{
    struct nml_bars bars = nml_bars_begin(page, fills, TR("From"));
    double sum = 0;

    (void)machine;
    NML_FOR_EACH (point, fills->points) {
        sum += point->origin < NML_BEYOND_L1 ? point->value : 0;
    }
    bars.text_width = 70;
    nml_bars_heading(&bars, TR("Count"));
    nml_bars_heading(&bars, sum > 0 ? TR("Share") : "");
    NML_FOR_EACH (point, fills->points) {
        struct nml_phrase note =
            nml_phrase_of("%s", page->style.verbose && point->events ? point->events : "");

        if (point->counted_share < ALL_OF_THE_TIME) {
            nml_phrase_append(
                &note, ", ",
                nml_phrase_of(TR("scaled from %.0f %%"), 100 * point->counted_share).text);
        }
        nml_bars_label(&bars, nml_origin_label(point->origin));
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN, nml_phrase_of("%.0f", point->value).text);
        nml_table_add(&bars.table, NML_RIGHT, NML_PLAIN,
                      sum > 0 && point->origin < NML_BEYOND_L1
                          ? nml_phrase_of("%.1f %%", 100 * point->value / sum).text
                          : "");
        nml_bars_bar(&bars, point->value, note.text);
    }
    nml_put_table(page, &bars.table, 2);
}

static void put_count(const struct nml_page *page, const char *label, int64_t count, bool at_least)
{
    nml_put_labelled(
        page, label, LABEL_COLUMN,
        count < 0
            ? TR("unknown")
            : nml_phrase_of("%s%lld", at_least ? TR("at least ") : "", (long long)count).text);
}

void nml_conclude_fills(const struct nml_page *page, const struct nml_measurement *fills)
{
    const struct nml_usage *usage = &fills->usage;

    if (fills->conditions.why_no_counters) {
        nml_put_labelled(page, TR("  Not counted"), LABEL_COLUMN,
                         fills->conditions.why_no_counters);
    }
    if (!isnan(usage->seconds)) {
        nml_put_labelled(
            page, TR("  Time"), LABEL_COLUMN,
            nml_phrase_of("%.2f s%s", usage->seconds,
                          isnan(usage->cpu_seconds)
                              ? ""
                              : nml_phrase_of(TR(", and %.2f s on CPUs"), usage->cpu_seconds).text)
                .text);
    }
    put_count(page, TR("  Migrations"), usage->migrations, usage->migrations_sampled == NML_YES);
    put_count(page, TR("  Page faults"), usage->page_faults, false);
    nml_put_labelled(page, TR("  Remote pages"), LABEL_COLUMN,
                     isnan(usage->remote_page_share)
                         ? TR("unknown: it ended too soon, or is another user's")
                         : nml_phrase_of(TR("%.0f %% of %s"), 100 * usage->remote_page_share,
                                         nml_size_phrase(usage->memory_bytes).text)
                               .text);
}
