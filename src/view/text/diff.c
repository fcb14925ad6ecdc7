/* What differs between two snapshots, which are called A and B. */
#include <math.h>
#include <string.h>

#include "view/captions.h"
#include "view/text/blocks.h"

#define VALUE_COLUMN 23

/* A longer table shows only its largest changes. */
#define MOST_ROWS 24
#define MOST_CHANGES_SHOWN 12

static const enum nml_ink verdict_inks[] = {
    [NML_WITHIN_NOISE] = NML_FAINT,
    [NML_GOT_BETTER] = NML_CYAN,
    [NML_GOT_WORSE] = NML_RED,
    [NML_DOUBTFUL] = NML_YELLOW,
};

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
    nml_put_labelled_text(page, nml_phrase_of("  %s", change->label).text, VALUE_COLUMN, &value);
}

static void put_finding(const struct nml_page *page, const struct nml_change *change)
{
    const enum nml_severity was = nml_names_find(&nml_severity_names, change->before);
    const enum nml_severity is = nml_names_find(&nml_severity_names, change->after);
    const bool unchecked = strcmp(was ? change->after : change->before, "unchecked") == 0;
    const char *outcome = unchecked ? TR("Not checked in A") : TR("New");
    struct nml_text line = {0};

    if (was && is) {
        outcome = is > was ? TR("More severe") : TR("Less severe");
    } else if (was) {
        outcome = unchecked ? TR("Not checked in B") : TR("Gone");
    }
    nml_text_printf(&line, "%s %s (%.*s)", nml_severity_tag(is ? is : was), change->label,
                    (int)strcspn(change->key, ":"), change->key);
    nml_put_labelled_text(page, nml_phrase_of("  %s", outcome).text, VALUE_COLUMN, &line);
}

static void put_changes(const struct nml_page *page, const struct nml_diff *diff)
{
    const char *const titles[] = {NULL, TR("Hardware"), TR("Settings"), TR("Findings")};
    enum nml_section last = NML_SECTION_UNKNOWN;

    NML_FOR_EACH (change, diff->changes) {
        if (change->section != last) {
            last = change->section;
            nml_put_section_title(page, titles[last], NULL);
        }
        (last == NML_FINDINGS ? put_finding : put_fact)(page, change);
    }
}

static struct nml_phrase verdict_phrase(const struct nml_ratio *ratio)
{
    switch (ratio->verdict) {
    case NML_GOT_BETTER:
        return nml_phrase_of(TR("%.2f times better"), ratio->factor);
    case NML_GOT_WORSE:
        return nml_phrase_of(TR("%.2f times worse"), ratio->factor);
    case NML_WITHIN_NOISE:
        return nml_phrase_of(TR("within noise"));
    default:
        return nml_phrase_of(TR("no verdict"));
    }
}

static void add_row(struct nml_table *table, const char *label, const struct nml_ratio *ratio)
{
    const char *const headings[] = {"", "A ", "B ", "B/A", TR("Noise")};
    const bool first = table->cells.count == 0;
    const enum nml_ink ink = ratio->verdict == NML_WITHIN_NOISE ? NML_FAINT : NML_PLAIN;
    const struct nml_point *points[] = {&ratio->before, &ratio->after};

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
    nml_table_add(table, NML_LEFT, verdict_inks[ratio->verdict], verdict_phrase(ratio).text);
}

static double size_of_change(const struct nml_ratio *ratio)
{
    return ratio->verdict == NML_WITHIN_NOISE ? 0 : fmax(ratio->factor, 1);
}

/* The smallest change that gets a row in a long table. */
static double threshold_of(const struct nml_pairing *pairing)
{
    double largest[MOST_CHANGES_SHOWN] = {0};

    NML_FOR_EACH (ratio, pairing->points) {
        double moving = size_of_change(ratio);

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
    const bool show_all = page->style.verbose || pairing->points.count <= MOST_ROWS;
    const double threshold = show_all ? 0 : threshold_of(pairing);
    struct nml_table table = {0};
    size_t counts[NML_COUNT(verdict_inks)] = {0};
    size_t rows = 0;

    if (pairing->local.verdict) {
        add_row(&table,
                pairing->kind == NML_LATENCY_MATRIX ? TR("local, mean") : TR("local, total"),
                &pairing->local);
    }
    NML_FOR_EACH (ratio, pairing->points) {
        counts[ratio->verdict]++;
        if (size_of_change(ratio) < threshold || (!show_all && rows == MOST_ROWS)) {
            continue;
        }
        add_row(&table, nml_point_label(pairing->kind, &ratio->after).text, ratio);
        rows++;
    }
    if (table.cells.count > 0) {
        nml_put_table(page, &table, 2);
    }
    if (!show_all) {
        nml_put_labelled(
            page, "", 2,
            nml_phrase_of(TR("Only the largest changes are listed; --verbose lists all. "
                             "Figures compared: %zu (%zu better, %zu worse, %zu within noise)."),
                          pairing->points.count, counts[NML_GOT_BETTER], counts[NML_GOT_WORSE],
                          counts[NML_WITHIN_NOISE])
                .text);
    }
}

static void put_pairing(const struct nml_page *page, const struct nml_pairing *pairing)
{
    nml_put_section_title(page, nml_title_of(pairing->kind, pairing->unit).text, NULL);
    if (!pairing->comparable && pairing->caveats.count > 0) {
        nml_text_puts(page->out, "  ");
        nml_put_paragraph(
            page, NML_YELLOW, 2,
            TR("Warning: A and B were measured in different ways, so they are not comparable."));
    }
    NML_FOR_EACH (caveat, pairing->caveats) {
        nml_text_puts(page->out, "  ");
        nml_put_paragraph(page, NML_YELLOW, 2, *caveat);
    }
    put_ratios(page, pairing);
    if (pairing->only_before > 0 || pairing->only_after > 0) {
        nml_put_labelled(page, "", 2,
                         nml_phrase_of(TR("Figures that are only in A: %d; only in B: %d."),
                                       pairing->only_before, pairing->only_after)
                             .text);
    }
}

void nml_view_diff(const struct nml_page *page, const struct nml_diff *diff)
{
    size_t counts[NML_COUNT(verdict_inks)] = {0};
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
        nml_put_paragraph(page, NML_PLAIN, 0,
                          TR("Hardware, settings and findings are the same, as far as both A and B "
                             "describe them."));
    }
    nml_put_paragraph(
        page, NML_PLAIN, 0,
        figures == 0
            ? TR("A and B have no measurements in common.")
            : nml_phrase_of(
                  TR("Figures: %zu better, %zu worse, %zu within noise, %zu without a verdict."),
                  counts[NML_GOT_BETTER], counts[NML_GOT_WORSE], counts[NML_WITHIN_NOISE],
                  counts[NML_DOUBTFUL])
                  .text);
    nml_put_paragraph(page, NML_PLAIN, 0,
                      nml_phrase_of(TR("Verdict of A: %s. Verdict of B: %s."),
                                    nml_verdict_word(diff->verdict_before),
                                    nml_verdict_word(diff->verdict_after))
                          .text);
}
