#include "view/export/csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "view/captions.h"
#include "view/text/layout.h"

#define VALUE_COLUMN 23

/* A longer table shows only its largest changes. */
#define MOST_ROWS 24
#define MOST_CHANGES_SHOWN 12

static const struct {
    const char *word;
    enum nml_ink ink;
} verdicts[] = {
    [NML_WITHIN_NOISE] = {TR_LATER("within noise"), NML_FAINT},
    [NML_GOT_BETTER] = {TR_LATER("better"), NML_CYAN},
    [NML_GOT_WORSE] = {TR_LATER("worse"), NML_RED},
    [NML_DOUBTFUL] = {TR_LATER("no verdict"), NML_YELLOW},
};

static void put_title(const struct nml_page *page, const char *title)
{
    nml_text_puts(page->out, "\n");
    nml_put(page, NML_BOLD, title);
    nml_text_puts(page->out, "\n");
}

static void put_fact(const struct nml_page *page, const struct nml_change *change)
{
    struct nml_text value = {0};

    if (*change->before && *change->after) {
        nml_text_printf(&value, "%s %s %s", change->before, page->style.utf8 ? "→" : "->",
                        change->after);
    } else {
        nml_text_printf(&value, *change->after ? TR("added: %s") : TR("removed: %s"),
                        *change->after ? change->after : change->before);
    }
    nml_put_labelled(page, nml_phrase_of("  %s", change->label).text, VALUE_COLUMN,
                     nml_text_string(&value));
    page->out->failed |= nml_text_release(&value) < 0;
}

static void put_finding(const struct nml_page *page, const struct nml_change *change)
{
    const enum nml_severity was = nml_names_find(&nml_severity_names, change->before);
    const enum nml_severity is = nml_names_find(&nml_severity_names, change->after);
    const bool unchecked = strcmp(was ? change->after : change->before, "unchecked") == 0;
    const char *fate = unchecked ? TR("Newly checked") : TR("New");

    if (was && is) {
        fate = TR("Now");
    } else if (was) {
        fate = unchecked ? TR("Not checked now") : TR("Gone");
    }
    nml_put_labelled(page, nml_phrase_of("  %s", fate).text, VALUE_COLUMN,
                     nml_phrase_of("%s %s (%.*s)", nml_severity_tag(is ? is : was), change->label,
                                   (int)strcspn(change->key, ":"), change->key)
                         .text);
}

static void put_changes(const struct nml_page *page, const struct nml_diff *diff)
{
    const char *const titles[] = {NULL, TR("Hardware"), TR("Settings"), TR("Findings")};
    enum nml_section last = NML_SECTION_UNKNOWN;

    NML_FOR_EACH (change, diff->changes) {
        if (change->section != last) {
            last = change->section;
            put_title(page, titles[last]);
        }
        (last == NML_FINDINGS ? put_finding : put_fact)(page, change);
    }
}

static void add_row(struct nml_table *table, const char *label, const struct nml_ratio *ratio)
{
    const char *const headings[] = {"", "A ", "B ", "B/A", TR("Noise")};
    const bool first = table->cells.count == 0;
    const enum nml_ink ink = ratio->verdict == NML_WITHIN_NOISE ? NML_FAINT : NML_PLAIN;
    const struct nml_point *points[] = {&ratio->before, &ratio->after};
    struct nml_phrase verdict = nml_phrase_of("%s", TR(verdicts[ratio->verdict].word));

    if (ratio->verdict == NML_GOT_BETTER || ratio->verdict == NML_GOT_WORSE) {
        verdict = nml_phrase_of(ratio->ratio > 1 ? TR("%s: %.2f times higher")
                                                 : TR("%s: %.2f times lower"),
                                verdict.text, ratio->factor);
    }
    for (size_t i = 0; first && i < NML_COUNT(headings); i++) {
        nml_table_add(table, NML_RIGHT, NML_BOLD, headings[i]);
    }
    nml_table_end_row(table);
    nml_table_add(table, NML_RIGHT, ink, label);
    for (size_t i = 0; i < NML_COUNT(points); i++) {
        nml_table_add(table, NML_RIGHT, ink,
                      nml_phrase_of("%s%s", nml_value_phrase(points[i]->value).text,
                                    nml_point_mark(points[i]))
                          .text);
    }
    nml_table_add(table, NML_RIGHT, ink,
                  isnan(ratio->ratio) ? "-" : nml_phrase_of("%.2f", ratio->ratio).text);
    nml_table_add(table, NML_RIGHT, NML_FAINT,
                  isnan(ratio->noise) ? "-" : nml_phrase_of("%.0f %%", 100 * ratio->noise).text);
    nml_table_add(table, NML_LEFT, verdicts[ratio->verdict].ink, verdict.text);
}

static double interest_of(const struct nml_ratio *ratio)
{
    return ratio->verdict == NML_WITHIN_NOISE ? 0 : fmax(ratio->factor, 1);
}

/* The least interest that a row of a long table needs. */
static double threshold_of(const struct nml_pairing *pairing)
{
    double largest[MOST_CHANGES_SHOWN] = {0};

    NML_FOR_EACH (ratio, pairing->points) {
        double moving = interest_of(ratio);

        for (size_t i = 0; i < MOST_CHANGES_SHOWN; i++) {
            const double smaller = fmin(largest[i], moving);

            largest[i] = fmax(largest[i], moving);
            moving = smaller;
        }
    }
    return fmax(largest[MOST_CHANGES_SHOWN - 1], 1);
}

static void put_ratios(const struct nml_page *page, const struct nml_pairing *pairing)
{
    const bool whole = page->style.verbose || pairing->points.count <= MOST_ROWS;
    const double threshold = whole ? 0 : threshold_of(pairing);
    struct nml_table table = {0};
    size_t counts[NML_COUNT(verdicts)] = {0};
    size_t rows = 0;

    if (pairing->local.verdict) {
        add_row(&table,
                pairing->kind == NML_LATENCY_MATRIX ? TR("local, mean") : TR("local, in all"),
                &pairing->local);
    }
    NML_FOR_EACH (ratio, pairing->points) {
        counts[ratio->verdict]++;
        if (interest_of(ratio) < threshold || (!whole && rows == MOST_ROWS)) {
            continue;
        }
        add_row(&table, nml_point_label(pairing->kind, &ratio->after).text, ratio);
        rows++;
    }
    if (table.cells.count > 0) {
        nml_put_table(page, &table, 2);
    }
    if (!whole) {
        nml_put_labelled(
            page, "", 2,
            nml_phrase_of(TR("Of %zu figures %zu are better, %zu worse and %zu within noise; "
                             "--verbose shows them all."),
                          pairing->points.count, counts[NML_GOT_BETTER], counts[NML_GOT_WORSE],
                          counts[NML_WITHIN_NOISE])
                .text);
    }
}

static void put_pairing(const struct nml_page *page, const struct nml_pairing *pairing)
{
    put_title(page, nml_title_of(pairing->kind, pairing->unit).text);
    if (!pairing->comparable && pairing->caveats.count > 0) {
        nml_text_puts(page->out, "  ");
        nml_put_paragraph(page, NML_YELLOW, 2, TR("Warning: the two methods are not comparable."));
    }
    NML_FOR_EACH (caveat, pairing->caveats) {
        nml_text_puts(page->out, "  ");
        nml_put_paragraph(page, NML_YELLOW, 2, *caveat);
    }
    put_ratios(page, pairing);
    if (pairing->only_before > 0 || pairing->only_after > 0) {
        nml_put_labelled(page, "", 2,
                         nml_phrase_of(TR("Figures without a counterpart: %d in A, %d in B."),
                                       pairing->only_before, pairing->only_after)
                             .text);
    }
}

void nml_view_diff(const struct nml_page *page, const struct nml_diff *diff)
{
    size_t counts[NML_COUNT(verdicts)] = {0};
    size_t figures = 0;

    nml_text_printf(page->out, "A: %s\nB: %s\n", diff->before, diff->after);
    put_changes(page, diff);
    NML_FOR_EACH (pairing, diff->measurements) {
        put_pairing(page, pairing);
        counts[pairing->local.verdict]++;
        NML_FOR_EACH (ratio, pairing->points) {
            counts[ratio->verdict]++;
            figures++;
        }
    }
    nml_text_puts(page->out, "\n");
    if (diff->changes.count == 0) {
        nml_put_paragraph(
            page, NML_PLAIN, 0,
            TR("No change in the hardware, settings or findings that both describe."));
    }
    nml_put_paragraph(
        page, NML_PLAIN, 0,
        figures == 0
            ? TR("No figures to compare.")
            : nml_phrase_of(
                  TR("Figures: %zu better, %zu worse, %zu within noise, %zu without a verdict."),
                  counts[NML_GOT_BETTER], counts[NML_GOT_WORSE], counts[NML_WITHIN_NOISE],
                  counts[NML_DOUBTFUL])
                  .text);
}

void nml_view_diff_csv(struct nml_text *out, const struct nml_diff *diff)
{
    nml_text_puts(out, "section,key,label,before,after,unit,ratio,noise,verdict\n");
    NML_FOR_EACH (change, diff->changes) {
        nml_text_puts(out, nml_names_get(&nml_section_names, change->section));
        nml_csv_string(out, change->key);
        nml_csv_string(out, change->label);
        nml_csv_string(out, change->before);
        nml_csv_string(out, change->after);
        nml_text_puts(out, ",,,,\n");
    }
    NML_FOR_EACH (pairing, diff->measurements) {
        NML_FOR_EACH (ratio, pairing->points) {
            nml_text_puts(out, "figures");
            nml_csv_string(out, nml_kind_of(pairing->kind)->name);
            nml_csv_string(out, nml_point_label(pairing->kind, &ratio->after).text);
            nml_csv_real(out, ratio->before.value);
            nml_csv_real(out, ratio->after.value);
            nml_csv_string(out, pairing->unit);
            nml_csv_real(out, ratio->ratio);
            nml_csv_real(out, ratio->noise);
            nml_csv_string(out, nml_names_get(&nml_verdict_names, ratio->verdict));
            nml_text_puts(out, "\n");
        }
    }
}
