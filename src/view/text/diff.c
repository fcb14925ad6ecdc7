/* What differs between two snapshots, which are called A and B. */
#include "view/notes/diff.h"

#include "view/captions.h"
#include "view/text/blocks.h"

#define VALUE_COLUMN 23

static void put_fact(const struct nml_page *page, const struct nml_change *change)
{
    struct nml_text value = {0};

    nml_describe_change(change, page->style.utf8 ? "→" : "->", &value);
    nml_put_labelled_text(page, nml_phrase_of("  %s", change->label).text, VALUE_COLUMN, &value);
}

static void put_finding(const struct nml_page *page, const struct nml_change *change)
{
    const struct nml_finding_change finding = nml_finding_change_of(change);
    struct nml_text line = {0};

    nml_text_printf(&line, "%s %s (%s)", nml_severity_tag(finding.severity), change->label,
                    finding.id.text);
    nml_put_labelled_text(page, nml_phrase_of("  %s", finding.outcome).text, VALUE_COLUMN, &line);
}

static void put_changes(const struct nml_page *page, const struct nml_diff *diff)
{
    enum nml_section last = NML_SECTION_UNKNOWN;

    NML_FOR_EACH (change, diff->changes) {
        if (change->section != last) {
            last = change->section;
            nml_put_section_title(page, nml_section_title(last), NULL);
        }
        (last == NML_FINDINGS ? put_finding : put_fact)(page, change);
    }
}

static void add_row(void *table, const struct nml_ratio_row *row)
{
    static const enum nml_ink verdict_inks[] = {
        [NML_WITHIN_NOISE] = NML_FAINT,
        [NML_GOT_BETTER] = NML_CYAN,
        [NML_GOT_WORSE] = NML_RED,
        [NML_DOUBTFUL] = NML_YELLOW,
    };

    for (size_t i = 0; i < NML_RATIO_VERDICT; i++) {
        const bool faint = i == NML_RATIO_NOISE || row->verdict == NML_WITHIN_NOISE;
        const enum nml_ink ink = faint ? NML_FAINT : NML_PLAIN;

        nml_table_add(table, NML_RIGHT, row->verdict ? ink : NML_BOLD, row->cells[i].text);
    }
    if (row->verdict) {
        nml_table_add(table, NML_LEFT, verdict_inks[row->verdict],
                      row->cells[NML_RATIO_VERDICT].text);
    }
    nml_table_end_row(table);
}

/* Releases the notes. */
static void put_notes(const struct nml_page *page, enum nml_ink ink, size_t indent,
                      struct nml_notes notes)
{
    NML_FOR_EACH (note, notes.list) {
        nml_text_printf(page->out, "%*s", (int)indent, "");
        nml_put_paragraph(page, ink, indent, nml_text_string(&note->text));
    }
    page->out->failed |= nml_notes_release(&notes) < 0;
}

static void put_pairing(const struct nml_page *page, const struct nml_pairing *pairing)
{
    struct nml_table table = {0};

    nml_put_section_title(page, nml_title_of(pairing->kind, pairing->unit).text, NULL);
    put_notes(page, NML_YELLOW, 2, nml_pairing_cautions(pairing));
    nml_list_ratios(pairing, page->style.verbose, add_row, &table);
    if (table.cells.count > 0) {
        nml_put_table(page, &table, 2);
    }
    put_notes(page, NML_PLAIN, 2, nml_pairing_remarks(pairing, page->style.verbose));
}

void nml_view_diff(const struct nml_page *page, const struct nml_diff *diff)
{
    nml_text_printf(page->out, "A: %s\nB: %s\n", diff->before, diff->after);
    put_changes(page, diff);
    NML_FOR_EACH (pairing, diff->measurements) {
        put_pairing(page, pairing);
    }
    nml_text_puts(page->out, "\n");
    put_notes(page, NML_PLAIN, 0, nml_diff_summary(diff));
    nml_put_paragraph(page, NML_PLAIN, 0,
                      nml_phrase_of(TR("Verdict of A: %s. Verdict of B: %s."),
                                    nml_verdict_word(diff->verdict_before),
                                    nml_verdict_word(diff->verdict_after))
                          .text);
}
