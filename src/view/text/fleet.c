#include "view/text/fleet.h"

#include <math.h>
#include <string.h>

#include "base/host_range.h"
#include "base/units.h"
#include "view/export/csv.h"
#include "view/text/layout.h"

#define TEXT_COLUMN 9
#define NORM_COLUMN 29

/* Without --verbose. Beyond the first, outliers with the same causes become one line. */
#define MOST_OUTLIERS_APART 12
#define MOST_DIFFERENCES 12
#define LONGEST_RANGE 64

struct nml_phrase nml_fleet_tally(const struct nml_fleet *fleet)
{
    const size_t outliers = nml_fleet_count_outliers(fleet);
    int counts[NML_PROBLEM + 1] = {0};

    NML_FOR_EACH (common, fleet->findings) {
        counts[common->finding.severity]++;
    }
    return nml_phrase_of(TR("%d host%s in %zu group%s, with %zu outlier%s. %s"), fleet->hosts,
                         nml_plural(fleet->hosts), fleet->groups.count,
                         nml_plural((int64_t)fleet->groups.count), outliers,
                         nml_plural((int64_t)outliers), nml_tally_phrase(counts).text);
}

struct nml_phrase nml_norm_phrase(const struct nml_norm *norm)
{
    const bool latency = nml_gauge_is_latency(nml_gauge_named(norm->figure));
    const struct nml_phrase limit =
        nml_phrase_of(latency ? TR("an outlier is above %s") : TR("an outlier is below %s"),
                      nml_figure_phrase(norm->limit).text);

    return nml_phrase_of(TR("%s %s (%s) on %d host%s; %s"), nml_figure_phrase(norm->median).text,
                         latency ? "ns" : "GB/s", nml_range_phrase(norm->low, norm->high).text,
                         norm->hosts, nml_plural(norm->hosts),
                         isnan(norm->limit) ? TR("too few to judge") : limit.text);
}

struct nml_phrase nml_oddity_phrase(const struct nml_oddity *oddity)
{
    if (*oddity->value && *oddity->usual) {
        return nml_phrase_of(TR("%s: %s (usually %s)"), oddity->label, oddity->value,
                             oddity->usual);
    }
    return nml_phrase_of(*oddity->value ? TR("%s: also %s") : TR("%s: without %s"), oddity->label,
                         *oddity->value ? oddity->value : oddity->usual);
}

struct nml_phrase nml_common_summary(const struct nml_common_finding *common)
{
    return common->alike ? nml_phrase_of("%s", common->finding.summary)
                         : nml_phrase_of(TR("%s (on %s; the details vary)"),
                                         common->finding.summary, common->example);
}

/* Scattered hosts make a range that would fill the screen. */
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
    nml_put_labelled(page, label, column, nml_text_string(&line));
    page->out->failed |= nml_text_release(&line) < 0;
}

static void put_tagged(const struct nml_page *page, enum nml_ink ink, const char *tag,
                       const char *hosts, const char *text)
{
    const size_t width = nml_string_width(tag);
    struct nml_text line = {0};

    add_range(page, hosts, &line);
    nml_text_printf(&line, ": %s", text);
    nml_put(page, ink, tag);
    nml_text_repeat(page->out, " ", width < TEXT_COLUMN ? TEXT_COLUMN - width : 1);
    nml_put_paragraph(page, NML_PLAIN, TEXT_COLUMN, nml_text_string(&line));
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

static void put_alike_outliers(const struct nml_page *page, const struct nml_host_group *group,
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
                   TR("of the same kind; --verbose shows each"));
    }
    nml_strings_release(&others);
    page->out->failed |= nml_text_release(&range) < 0;
}

static void put_group(const struct nml_page *page, const struct nml_host_group *group)
{
    const bool verbose = page->style.verbose;

    nml_text_puts(page->out, "\n");
    nml_put_paragraph(page, NML_BOLD, 0, group->hardware);
    put_range(page,
              nml_phrase_of(TR("  %zu host%s"), group->hosts.count,
                            nml_plural((int64_t)group->hosts.count))
                  .text,
              NORM_COLUMN, group->range);
    NML_FOR_EACH (norm, group->norms) {
        nml_put_labelled(page,
                         nml_phrase_of("  %s", nml_gauge_label(nml_gauge_named(norm->figure))).text,
                         NORM_COLUMN, nml_norm_phrase(norm).text);
    }
    nml_text_puts(page->out, group->outliers.count || group->differences.count ? "\n" : "");
    NML_FOR_EACH (outlier, group->outliers) {
        if (verbose || group->outliers.count <= MOST_OUTLIERS_APART) {
            put_tagged(page, NML_RED, TR("OUTLIER"), outlier->host, outlier->summary);
        } else {
            put_alike_outliers(page, group, outlier);
        }
    }
    NML_FOR_EACH (oddity, group->differences) {
        if (!verbose && oddity == group->differences.items + MOST_DIFFERENCES) {
            nml_put_labelled(page, "", TEXT_COLUMN,
                             nml_phrase_of(TR("%zu more; --verbose shows them"),
                                           group->differences.count - MOST_DIFFERENCES)
                                 .text);
            break;
        }
        put_tagged(page, NML_CYAN, TR("DIFFERS"), oddity->range, nml_oddity_phrase(oddity).text);
    }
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
        put_range(page, TR("  On"), TEXT_COLUMN, common->range);
    }
    nml_text_puts(page->out, fleet->left_out.count ? "\n" : "");
    NML_FOR_EACH (omission, fleet->left_out) {
        put_tagged(page, NML_YELLOW, TR("LEFT OUT"), omission->name, omission->reason);
    }
}

static void put_list(struct nml_text *out, const struct nml_strings *list)
{
    struct nml_text joined = {0};

    for (size_t i = 0; list && i < list->count; i++) {
        nml_text_printf(&joined, "%s%s", i ? " " : "", list->items[i]);
    }
    nml_csv_string(out, joined.data);
    out->failed |= nml_text_release(&joined) < 0;
}

/* Either may be NULL. */
static void put_row(struct nml_text *out, const struct nml_member *member,
                    const struct nml_outlier *outlier)
{
    put_list(out, outlier ? &outlier->causes : NULL);
    put_list(out, member ? &member->findings : NULL);
    for (size_t gauge = 0; gauge < NML_GAUGE_COUNT; gauge++) {
        nml_csv_real(out, member ? member->figures.of[gauge] : (double)NAN);
    }
    nml_text_puts(out, "\n");
}

void nml_view_fleet_csv(struct nml_text *out, const struct nml_fleet *fleet)
{
    nml_text_puts(out, "status,host,hardware,summary,causes,findings");
    for (enum nml_gauge gauge = 0; gauge < NML_GAUGE_COUNT; gauge++) {
        nml_csv_string(out, nml_gauge_key(gauge));
    }
    nml_text_puts(out, "\n");
    NML_FOR_EACH (group, fleet->groups) {
        /* Both lists are in the order of the names. */
        size_t next = 0;

        NML_FOR_EACH (member, group->hosts) {
            const bool outlying = next < group->outliers.count &&
                                  strcmp(group->outliers.items[next].host, member->name) == 0;
            const struct nml_outlier *outlier = outlying ? &group->outliers.items[next++] : NULL;

            nml_text_puts(out, outlier ? "outlier" : "ordinary");
            nml_csv_string(out, member->name);
            nml_csv_string(out, group->hardware);
            nml_csv_string(out, outlier ? outlier->summary : NULL);
            put_row(out, member, outlier);
        }
    }
    NML_FOR_EACH (omission, fleet->left_out) {
        nml_text_puts(out, "left-out");
        nml_csv_string(out, omission->name);
        nml_csv_string(out, NULL);
        nml_csv_string(out, omission->reason);
        put_row(out, NULL, NULL);
    }
}
