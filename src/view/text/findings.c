#include "view/text/layout.h"

#define TEXT_COLUMN 9
#define CHECK_COLUMN 34

static const struct {
    const char *tag;
    const char *one;
    const char *several;
    enum nml_ink ink;
} severities[] = {
    [NML_NOTE] = {TR_LATER("NOTE"), TR_LATER("%s note"), TR_LATER("%s notes"), NML_CYAN},
    [NML_ADVICE] = {TR_LATER("ADVICE"), TR_LATER("%s piece of advice"),
                    TR_LATER("%s pieces of advice"), NML_YELLOW},
    [NML_PROBLEM] = {TR_LATER("PROBLEM"), TR_LATER("%s problem"), TR_LATER("%s problems"), NML_RED},
};

const char *nml_severity_tag(enum nml_severity severity)
{
    return TR(severities[severity].tag);
}

struct nml_phrase nml_tally_phrase(const int *counts)
{
    struct nml_phrase tally = nml_phrase_of("%s", counts[NML_PROBLEM] ? "" : TR("No problems"));

    for (unsigned severity = NML_PROBLEM; severity >= NML_NOTE; severity--) {
        const char *noun =
            counts[severity] == 1 ? severities[severity].one : severities[severity].several;

        if (counts[severity] > 0) {
            nml_phrase_append(
                &tally, TR(", "),
                nml_phrase_fill(TR(noun), nml_phrase_of("%d", counts[severity]).text).text);
        }
    }
    return nml_phrase_of(TR("%s."), tally.text);
}

/* The id goes at the right margin, or under a summary that leaves it no room. */
static void put_headline(const struct nml_page *page, const struct nml_finding *finding)
{
    const char *tag = nml_severity_tag(finding->severity);
    const struct nml_phrase summary = nml_phrase_of(
        "%s%s", finding->summary, finding->confidence == NML_LIKELY ? TR(" (likely)") : "");
    const size_t used =
        TEXT_COLUMN + nml_string_width(summary.text) + nml_string_width(finding->id);

    nml_text_puts(page->out, "\n");
    nml_put(page, severities[finding->severity].ink, tag);
    nml_text_repeat(page->out, " ", TEXT_COLUMN - nml_string_width(tag));
    if (used + 2 <= page->style.width) {
        nml_put(page, NML_BOLD, summary.text);
        nml_text_repeat(page->out, " ", page->style.width - used);
    } else {
        nml_put_paragraph(page, NML_BOLD, TEXT_COLUMN, summary.text);
        nml_text_repeat(page->out, " ", TEXT_COLUMN);
    }
    nml_put(page, NML_FAINT, finding->id);
    nml_text_end_line(page->out);
}

void nml_view_finding(const struct nml_page *page, const struct nml_finding *finding)
{
    const char *label = TR("  Seen");

    put_headline(page, finding);
    NML_FOR_EACH (item, finding->evidence) {
        nml_put_labelled(page, label, TEXT_COLUMN, *item);
        label = "";
    }
    if (finding->cost) {
        nml_put_labelled(page, TR("  Cost"), TEXT_COLUMN, finding->cost);
    }
    if (finding->remedy) {
        nml_put_labelled(page, TR("  Fix"), TEXT_COLUMN, finding->remedy);
    }
}

static void put_checks(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    nml_text_puts(page->out, "\n");
    NML_FOR_EACH (id, snapshot->passed_checks) {
        nml_put_labelled(page, TR("passed"), TEXT_COLUMN, *id);
    }
    NML_FOR_EACH (check, snapshot->skipped_checks) {
        nml_put_labelled(
            page,
            nml_phrase_of("%s%s", nml_padded(TR("skipped"), TEXT_COLUMN).text, check->id).text,
            CHECK_COLUMN,
            nml_phrase_of("%s%s", check->reason, check->needs_root ? TR(" (try as root)") : "")
                .text);
    }
}

static void put_tally(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    const size_t skipped = snapshot->skipped_checks.count;
    int counts[NML_COUNT(severities)] = {0};
    int need_root = 0;

    NML_FOR_EACH (finding, snapshot->findings) {
        counts[finding->severity]++;
    }
    NML_FOR_EACH (check, snapshot->skipped_checks) {
        need_root += check->needs_root;
    }
    nml_text_printf(page->out, "\n%s", nml_tally_phrase(counts).text);
    if (skipped > 0) {
        nml_text_printf(page->out, TR(" %zu check%s skipped"), skipped,
                        nml_plural((int64_t)skipped));
        if (need_root > 0) {
            nml_text_printf(page->out, TR(" (%d need%s root)"), need_root,
                            need_root == 1 ? "s" : "");
        }
        nml_text_puts(page->out, page->style.verbose ? TR(".") : TR(": --verbose says why."));
    }
    nml_text_end_line(page->out);
}

void nml_view_unread(const struct nml_page *page, const struct nml_settings *settings)
{
    struct nml_phrase unread = {{0}};

    NML_FOR_EACH (table, settings->needs_root) {
        nml_phrase_append(&unread, ", ", *table);
    }
    if (unread.text[0]) {
        nml_put_paragraph(
            page, NML_FAINT, 0,
            nml_phrase_of(TR("Root would add firmware's tables of nodes, distances or DIMMs: %s."),
                          unread.text)
                .text);
    }
}

void nml_view_findings(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    NML_FOR_EACH (finding, snapshot->findings) {
        nml_view_finding(page, finding);
    }
    if (page->style.verbose) {
        put_checks(page, snapshot);
    }
    put_tally(page, snapshot);
}
