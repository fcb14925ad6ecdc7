#include "view/text/fleet.h"

#include <math.h>
#include <string.h>

#include "base/host_range.h"
#include "base/units.h"
#include "view/text/blocks.h"

#define TEXT_COLUMN 9
#define NORM_COLUMN 29
#define VERDICT_COLUMN 16

/* Limits without --verbose. Among more outliers, those with the same causes share a line. */
#define MOST_OUTLIERS_LISTED 12
#define MOST_DIFFERENCES 12
#define MOST_REASONS 4
#define LONGEST_RANGE 64

static struct nml_phrase count_hosts(size_t count)
{
    return nml_phrase_of(TRN("%zu host", "%zu hosts", count), count);
}

static struct nml_phrase tally_findings(const struct nml_fleet *fleet)
{
    static const char *const without_problems[] = {
        [NML_PROBLEMS] = TR_LATER("Only the comparison shows a fault"),
        [NML_CLEAR] = TR_LATER("No problems"),
        [NML_INCONCLUSIVE] = TR_LATER("Inconclusive"),
    };
    int counts[NML_PROBLEM + 1] = {0};

    NML_FOR_EACH (common, fleet->findings) {
        counts[common->finding.severity]++;
    }
    return nml_tally_phrase(TR(without_problems[nml_fleet_verdict(fleet)]), counts);
}

struct nml_phrase nml_fleet_tally(const struct nml_fleet *fleet)
{
    const size_t outliers = nml_fleet_count_outliers(fleet);
    const size_t open = nml_fleet_count_verdicts(fleet, NML_INCONCLUSIVE);
    const size_t left_out = fleet->left_out.count;
    struct nml_phrase tally = nml_phrase_of(
        TR("%s, %s, %s. %s"), count_hosts((size_t)fleet->hosts).text,
        nml_phrase_of(TRN("%zu hardware group", "%zu hardware groups", fleet->groups.count),
                      fleet->groups.count)
            .text,
        nml_phrase_of(TRN("%zu outlier", "%zu outliers", outliers), outliers).text,
        tally_findings(fleet).text);

    if (open > 0) {
        tally = nml_phrase_of(TRN("%s Too little is known of %zu host for an all-clear.",
                                  "%s Too little is known of %zu hosts for an all-clear.", open),
                              tally.text, open);
    }
    return left_out == 0 ? tally
                         : nml_phrase_of(TRN("%s %zu input was left out.",
                                             "%s %zu inputs were left out.", left_out),
                                         tally.text, left_out);
}

struct nml_phrase nml_norm_phrase(const struct nml_norm *norm)
{
    const bool latency = nml_gauge_is_latency(nml_gauge_named(norm->figure));
    const struct nml_phrase median =
        nml_phrase_of("%s %s", nml_figure_phrase(norm->median).text, latency ? "ns" : "GB/s");
    const struct nml_phrase limit =
        nml_phrase_of(latency ? TR("outliers are above %s") : TR("outliers are below %s"),
                      nml_figure_phrase(norm->limit).text);

    if (norm->hosts == 1) {
        return nml_phrase_of(TR("%s on 1 host; too few hosts to find outliers"), median.text);
    }
    return nml_phrase_of(TRN("median %s on %d host (10th to 90th percentile: %s); %s",
                             "median %s on %d hosts (10th to 90th percentile: %s); %s",
                             norm->hosts),
                         median.text, norm->hosts, nml_range_phrase(norm->low, norm->high).text,
                         isnan(norm->limit) ? TR("too few to find outliers") : limit.text);
}

static void describe_tie(const struct nml_oddity *oddity, struct nml_text *line)
{
    if (*oddity->value && *oddity->other) {
        nml_text_printf(line, TR("%s: %s (%s on %s)"), oddity->label, oddity->value, oddity->other,
                        oddity->other_range);
    } else if (*oddity->value) {
        nml_text_printf(line, TR("%s: %s (absent on %s)"), oddity->label, oddity->value,
                        oddity->other_range);
    } else {
        nml_text_printf(line, TR("%s: no %s (present on %s)"), oddity->label, oddity->other,
                        oddity->other_range);
    }
}

void nml_describe_oddity(const struct nml_oddity *oddity, struct nml_text *line)
{
    if (!oddity->usual) {
        describe_tie(oddity, line);
    } else if (*oddity->value && *oddity->usual) {
        nml_text_printf(line, TR("%s: %s (usually %s)"), oddity->label, oddity->value,
                        oddity->usual);
    } else if (*oddity->value) {
        nml_text_printf(line, TR("%s: %s (usually absent)"), oddity->label, oddity->value);
    } else {
        nml_text_printf(line, TR("%s: no %s (usually present)"), oddity->label, oddity->usual);
    }
}

struct nml_phrase nml_common_summary(const struct nml_common_finding *common)
{
    return common->alike ? nml_phrase_of("%s", common->finding.summary)
                         : nml_phrase_of(TR("%s (on %s; details vary by host)"),
                                         common->finding.summary, common->example);
}

/* Hosts without consecutive numbers make a list that could fill the screen. */
static void add_range(const struct nml_page *page, const char *range, struct nml_text *line)
{
    const char *cut = page->style.verbose || strlen(range) <= LONGEST_RANGE
                          ? NULL
                          : memrchr(range, ',', LONGEST_RANGE);

    nml_text_add(line, range, cut ? (size_t)(cut - range) : strlen(range));
    nml_text_puts(line, cut ? TR(",... (--verbose lists all)") : "");
}

static void put_range(const struct nml_page *page, const char *label, size_t column,
                      const char *range)
{
    struct nml_text line = {0};

    add_range(page, range, &line);
    nml_put_labelled_text(page, label, column, &line);
}

static void put_tag(const struct nml_page *page, enum nml_ink ink, const char *tag)
{
    const size_t width = nml_string_width(tag);

    nml_put(page, ink, tag);
    nml_text_repeat(page->out, " ", width < TEXT_COLUMN ? TEXT_COLUMN - width : 1);
}

static void put_tagged(const struct nml_page *page, enum nml_ink ink, const char *tag,
                       const char *hosts, const char *text)
{
    struct nml_text line = {0};

    add_range(page, hosts, &line);
    nml_text_printf(&line, ": %s", text);
    put_tag(page, ink, tag);
    nml_put_paragraph(page, NML_PLAIN, TEXT_COLUMN, nml_text_string(&line));
    page->out->failed |= nml_text_release(&line) < 0;
}

static void put_difference(const struct nml_page *page, const struct nml_oddity *oddity)
{
    struct nml_text line = {0};

    nml_describe_oddity(oddity, &line);
    put_tagged(page, NML_CYAN, TR("DIFFERS"), oddity->range, nml_text_string(&line));
    page->out->failed |= nml_text_release(&line) < 0;
}

static bool have_same_causes(const struct nml_outlier *a, const struct nml_outlier *b)
{
    bool same = a->causes.count == b->causes.count && !a->figures.count == !b->figures.count;

    for (size_t i = 0; same && i < a->causes.count; i++) {
        same = strcmp(a->causes.items[i], b->causes.items[i]) == 0;
    }
    return same;
}

static void put_similar_outliers(const struct nml_page *page, const struct nml_host_group *group,
                                 const struct nml_outlier *first)
{
    struct nml_strings others = {0};
    struct nml_text range = {0};

    for (const struct nml_outlier *earlier = group->outliers.items; earlier < first; earlier++) {
        if (have_same_causes(earlier, first)) {
            return;
        }
    }
    NML_FOR_EACH (other, group->outliers) {
        if (other > first && have_same_causes(other, first)) {
            range.failed |= nml_strings_add(&others, other->host) < 0;
        }
    }
    put_tagged(page, NML_RED, TR("OUTLIER"), first->host, first->summary);
    if (others.count > 0) {
        nml_host_range_write(&others, &range);
        put_tagged(page, NML_RED, "", nml_text_string(&range),
                   TR("similar to the outlier above; --verbose shows each host"));
    }
    nml_strings_release(&others);
    page->out->failed |= nml_text_release(&range) < 0;
}

static void put_group(const struct nml_page *page, const struct nml_host_group *group)
{
    const bool verbose = page->style.verbose;

    nml_text_puts(page->out, "\n");
    nml_put_paragraph(page, NML_BOLD, 0, group->hardware);
    put_range(page, nml_phrase_of("  %s", count_hosts(group->hosts.count).text).text, NORM_COLUMN,
              group->range);
    NML_FOR_EACH (norm, group->norms) {
        nml_put_labelled(page,
                         nml_phrase_of("  %s", nml_gauge_label(nml_gauge_named(norm->figure))).text,
                         NORM_COLUMN, nml_norm_phrase(norm).text);
    }
    nml_text_puts(page->out, group->outliers.count || group->differences.count ? "\n" : "");
    NML_FOR_EACH (outlier, group->outliers) {
        if (verbose || group->outliers.count <= MOST_OUTLIERS_LISTED) {
            put_tagged(page, NML_RED, TR("OUTLIER"), outlier->host, outlier->summary);
        } else {
            put_similar_outliers(page, group, outlier);
        }
    }
    NML_FOR_EACH (oddity, group->differences) {
        if (!verbose && oddity == group->differences.items + MOST_DIFFERENCES) {
            const size_t more = group->differences.count - MOST_DIFFERENCES;

            nml_put_labelled(page, "", TEXT_COLUMN,
                             nml_phrase_of(TRN("%zu more difference; --verbose shows it",
                                               "%zu more differences; --verbose shows them", more),
                                           more)
                                 .text);
            break;
        }
        put_difference(page, oddity);
    }
}

/* The hosts that have a verdict and, unless it is NULL, this reason for it. */
static void put_hosts_with(const struct nml_page *page, const struct nml_fleet *fleet,
                           enum nml_verdict verdict, const char *reason)
{
    struct nml_strings names = {0};
    struct nml_text range = {0};

    NML_FOR_EACH (group, fleet->groups) {
        NML_FOR_EACH (member, group->hosts) {
            if (member->verdict == verdict &&
                (!reason || nml_string_compare(member->verdict_reason, reason) == 0)) {
                range.failed |= nml_strings_add(&names, member->name) < 0;
            }
        }
    }
    if (names.count > 0) {
        nml_host_range_write(&names, &range);
        put_range(page, nml_phrase_of("  %s", nml_verdict_word(verdict)).text, VERDICT_COLUMN,
                  nml_text_string(&range));
    }
    nml_strings_release(&names);
    page->out->failed |= nml_text_release(&range) < 0;
}

static void put_verdicts(const struct nml_page *page, const struct nml_fleet *fleet)
{
    struct nml_strings reasons = {0};

    NML_FOR_EACH (group, fleet->groups) {
        NML_FOR_EACH (member, group->hosts) {
            if (member->verdict == NML_INCONCLUSIVE && member->verdict_reason &&
                !nml_strings_contain(&reasons, member->verdict_reason)) {
                page->out->failed |= nml_strings_add(&reasons, member->verdict_reason) < 0;
            }
        }
    }
    nml_put_section_title(page, TR("Verdict of each host"), NULL);
    put_hosts_with(page, fleet, NML_PROBLEMS, NULL);
    put_hosts_with(page, fleet, NML_CLEAR, NULL);
    if (reasons.count > MOST_REASONS && !page->style.verbose) {
        put_hosts_with(page, fleet, NML_INCONCLUSIVE, NULL);
        nml_put_labelled(page, "", VERDICT_COLUMN,
                         TR("The reasons differ; --verbose shows what each host lacks."));
    } else {
        NML_FOR_EACH (reason, reasons) {
            put_hosts_with(page, fleet, NML_INCONCLUSIVE, *reason);
            nml_put_with_commands(page, "", VERDICT_COLUMN, *reason);
        }
    }
    nml_strings_release(&reasons);
}

void nml_view_fleet(const struct nml_page *page, const struct nml_fleet *fleet)
{
    nml_put_paragraph(page, NML_PLAIN, 0, nml_fleet_tally(fleet).text);
    NML_FOR_EACH (group, fleet->groups) {
        put_group(page, group);
    }
    NML_FOR_EACH (common, fleet->findings) {
        struct nml_phrase summary = nml_common_summary(common);
        struct nml_finding shown = common->finding;

        shown.summary = summary.text;
        if (!page->style.verbose) {
            shown.evidence.count = 0;
            shown.cost = NULL;
        }
        nml_view_finding(page, &shown);
        put_range(page, TR("  Hosts"), TEXT_COLUMN, common->range);
    }
    put_verdicts(page, fleet);
    nml_text_puts(page->out, fleet->left_out.count ? "\n" : "");
    NML_FOR_EACH (omission, fleet->left_out) {
        /* The reason is an error message, which may contain a command, so it is not wrapped. */
        put_tag(page, NML_YELLOW, TR("LEFT OUT"));
        nml_text_printf(page->out, "%s: %s\n", omission->name, omission->reason);
    }
}
