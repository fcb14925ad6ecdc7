#include "diagnose/commands.h"
#include "diagnose/verdict.h"
#include "view/text/blocks.h"

#define TEXT_COLUMN 9
#define CHECK_COLUMN 34

static const struct {
    const char *tag;
    enum nml_ink ink;
} severities[] = {
    [NML_NOTE] = {TR_LATER("NOTE"), NML_CYAN},
    [NML_ADVICE] = {TR_LATER("ADVICE"), NML_YELLOW},
    [NML_PROBLEM] = {TR_LATER("PROBLEM"), NML_RED},
};

const char *nml_severity_tag(enum nml_severity severity)
{
    return TR(severities[severity].tag);
}

enum nml_ink nml_severity_ink(enum nml_severity severity)
{
    return severities[severity].ink;
}

const char *nml_verdict_word(enum nml_verdict verdict)
{
    if (verdict == NML_PROBLEMS) {
        return TR("Problems");
    }
    return verdict == NML_CLEAR ? TR("Clear") : TR("Inconclusive");
}

struct nml_phrase nml_tally_phrase(const char *without_problems, const int *counts)
{
    const int problems = counts[NML_PROBLEM];
    const int advice = counts[NML_ADVICE];
    const int notes = counts[NML_NOTE];
    struct nml_phrase tally =
        problems > 0 ? nml_phrase_of(TRN("%d problem", "%d problems", problems), problems)
                     : nml_phrase_of("%s", without_problems);

    if (advice > 0) {
        nml_phrase_append(
            &tally, TR(", "),
            nml_phrase_of(TRN("%d piece of advice", "%d pieces of advice", advice), advice).text);
    }
    if (notes > 0) {
        nml_phrase_append(&tally, TR(", "),
                          nml_phrase_of(TRN("%d note", "%d notes", notes), notes).text);
    }
    return nml_phrase_of(TR("%s."), tally.text);
}

/* The id goes at the right margin, or under a summary that leaves it no room. */
static void put_headline(const struct nml_page *page, const struct nml_finding *finding)
{
    const char *tag = nml_severity_tag(finding->severity);
    struct nml_text summary = {0};
    size_t used;

    nml_text_printf(&summary, "%s%s", finding->summary,
                    finding->confidence == NML_LIKELY ? TR(" (likely)") : "");
    used =
        TEXT_COLUMN + nml_string_width(nml_text_string(&summary)) + nml_string_width(finding->id);
    nml_text_puts(page->out, "\n");
    nml_put(page, severities[finding->severity].ink, tag);
    nml_text_repeat(page->out, " ", TEXT_COLUMN - nml_string_width(tag));
    if (used + 2 <= page->style.width) {
        nml_put(page, NML_BOLD, nml_text_string(&summary));
        nml_text_repeat(page->out, " ", page->style.width - used);
    } else {
        nml_put_paragraph(page, NML_BOLD, TEXT_COLUMN, nml_text_string(&summary));
        nml_text_repeat(page->out, " ", TEXT_COLUMN);
    }
    nml_put(page, NML_FAINT, finding->id);
    nml_text_end_line(page->out);
    page->out->failed |= nml_text_release(&summary) < 0;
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
        nml_put_with_commands(page, TR("  Fix"), TEXT_COLUMN, finding->remedy);
    }
}

static void put_checks(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    nml_text_puts(page->out, "\n");
    NML_FOR_EACH (id, snapshot->passed_checks) {
        nml_put_labelled(page, TR("passed"), TEXT_COLUMN, *id);
    }
    NML_FOR_EACH (check, snapshot->skipped_checks) {
        const struct nml_phrase label =
            nml_phrase_of("%s%s", nml_padded(TR("skipped"), TEXT_COLUMN).text, check->id);

        nml_put_with_commands(page, label.text, CHECK_COLUMN,
                              check->needs_root && !nml_has_command(check->reason)
                                  ? nml_phrase_of(TR("%s (try as root)"), check->reason).text
                                  : check->reason);
    }
}

static void put_skipped_count(const struct nml_page *page, size_t skipped, int need_root)
{
    const struct nml_phrase count =
        need_root > 0
            ? nml_phrase_of(TRN("%zu check was skipped (%d for lack of root).",
                                "%zu checks were skipped (%d for lack of root).", skipped),
                            skipped, need_root)
            : nml_phrase_of(TRN("%zu check was skipped.", "%zu checks were skipped.", skipped),
                            skipped);

    nml_put_paragraph(page, NML_PLAIN, 0,
                      page->style.verbose
                          ? count.text
                          : nml_phrase_of(TR("%s Add --verbose to see why."), count.text).text);
}

struct nml_phrase nml_verdict_phrase(const struct nml_snapshot *snapshot)
{
    int counts[NML_COUNT(severities)] = {0};

    NML_FOR_EACH (finding, snapshot->findings) {
        counts[finding->severity]++;
    }
    if (snapshot->verdict == NML_INCONCLUSIVE && snapshot->findings.count > 0) {
        return nml_phrase_of(TR("Inconclusive: too little is known for an all-clear. So far: %s"),
                             nml_tally_phrase("", counts).text);
    }
    if (snapshot->verdict == NML_INCONCLUSIVE) {
        return nml_phrase_of("%s", snapshot->passed_checks.count > 0
                                       ? TR("Inconclusive: too little is known for an all-clear.")
                                       : TR("Inconclusive: nothing could be checked."));
    }
    return nml_tally_phrase(nml_verdict_is_of_processes(snapshot)
                                ? TR("No problems in the processes examined")
                                : TR("No problems"),
                            counts);
}

static void put_tally(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    const size_t skipped = snapshot->skipped_checks.count;
    int need_root = 0;

    NML_FOR_EACH (check, snapshot->skipped_checks) {
        need_root += check->needs_root;
    }
    nml_text_puts(page->out, "\n");
    nml_put_paragraph(page, NML_PLAIN, 0, nml_verdict_phrase(snapshot).text);
    if (snapshot->verdict_reason) {
        nml_put_with_commands(page, "", 0, snapshot->verdict_reason);
    }
    if (skipped > 0) {
        put_skipped_count(page, skipped, need_root);
    }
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
            nml_phrase_of(
                TR("Run as root to also read firmware's tables of nodes, distances or DIMMs (%s)."),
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
