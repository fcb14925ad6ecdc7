/* What differs between two snapshots, as a page. */
#include "view/notes/diff.h"

#include "view/captions.h"
#include "view/html/html.h"

static void put_side(struct nml_text *out, const char *letter, const char *name,
                     enum nml_verdict verdict)
{
    nml_html_open_verdict(out, verdict, nml_verdict_word(verdict));
    nml_html(out, "<p><b>%s</b>%s%s</p>\n</div>\n", letter, TR(": "), name);
}

static void put_fact(struct nml_text *out, const struct nml_change *change)
{
    struct nml_text value = {0};

    nml_describe_change(change, "→", &value);
    nml_html_row(out, change->label, nml_text_string(&value));
    out->failed |= nml_text_release(&value) < 0;
}

/* A finding that B does not have is no longer an alarm, and so has no colour. */
static void put_finding(struct nml_text *out, const struct nml_change *change)
{
    const struct nml_finding_change finding = nml_finding_change_of(change);

    nml_html(out,
             "<dt><b>%s</b></dt><dd><span class=\"tag %s\">%s</span> %s "
             "<code class=\"faint\">%s</code></dd>\n",
             finding.outcome,
             finding.is_in_b ? nml_names_get(&nml_severity_names, finding.severity) : "open",
             nml_severity_tag(finding.severity), change->label, finding.id.text);
}

static void put_changes(struct nml_text *out, const struct nml_diff *diff, enum nml_section section)
{
    bool any = false;

    NML_FOR_EACH (change, diff->changes) {
        if (change->section == section) {
            if (!any) {
                nml_html(out, "<h2>%s</h2>\n<dl class=\"card\">\n", nml_section_title(section));
            }
            any = true;
            (section == NML_FINDINGS ? put_finding : put_fact)(out, change);
        }
    }
    nml_html(out, any ? "</dl>\n" : "\n");
}

static void put_row(void *out, const struct nml_ratio_row *row)
{
    static const char *const classes[] = {
        [NML_DIFF_VERDICT_UNKNOWN] = "", [NML_WITHIN_NOISE] = "faint", [NML_GOT_BETTER] = "good",
        [NML_GOT_WORSE] = "problem",     [NML_DOUBTFUL] = "advice",
    };

    nml_html(out, "<tr class=\"%s\">", classes[row->verdict]);
    for (size_t i = 0; i < NML_RATIO_COLUMNS; i++) {
        nml_html(out, row->verdict ? "<td>%s</td>" : "<th>%s</th>", row->cells[i].text);
    }
    nml_html(out, "</tr>\n");
}

static void put_pairing(struct nml_text *out, const struct nml_pairing *pairing, bool verbose)
{
    nml_html(out, "<figure class=\"card sheet ratios\">\n<h3>%s</h3>\n",
             nml_title_of(pairing->kind, pairing->unit).text);
    nml_html_notes(out, "caution", nml_pairing_cautions(pairing));
    nml_html(out, "<table>\n");
    nml_list_ratios(pairing, verbose, put_row, out);
    nml_html(out, "</table>\n<figcaption>\n");
    nml_html_notes(out, "faint", nml_pairing_remarks(pairing, verbose));
    nml_html(out, "</figcaption>\n</figure>\n");
}

struct nml_phrase nml_html_diff(struct nml_text *out, const struct nml_result *result)
{
    const struct nml_diff *diff = &result->snapshot->diff;

    nml_html(out, "<div class=\"pairs\">\n");
    put_side(out, "A", diff->before, diff->verdict_before);
    put_side(out, "B", diff->after, diff->verdict_after);
    nml_html(out, "</div>\n");
    nml_html_notes(out, "", nml_diff_summary(diff));
    put_changes(out, diff, NML_FINDINGS);
    put_changes(out, diff, NML_HARDWARE);
    put_changes(out, diff, NML_SETTINGS);
    if (diff->measurements.count > 0) {
        nml_html(out, "<h2>%s</h2>\n<p class=\"faint\">%s</p>\n<div class=\"pairs tables\">\n",
                 TR("Measurements"),
                 TR("B/A is B's figure divided by A's. Only a change that is larger than the noise "
                    "counts. A figure marked *, ! or ~ is unreliable."));
        NML_FOR_EACH (pairing, diff->measurements) {
            put_pairing(out, pairing, result->verbose);
        }
        nml_html(out, "</div>\n");
    }
    return nml_phrase_of("%s", TR("NUMA comparison"));
}
