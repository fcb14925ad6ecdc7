/* The table of a fleet's hosts, with those that need attention first. */
#include "view/html/html.h"

#include <math.h>
#include <string.h>

#include "base/units.h"

/* In the order of the table. */
enum rank {
    OUTLIER,
    HAS_PROBLEMS,
    UNDECIDED,
    CLEAR,
    RANK_COUNT,
};

struct table {
    struct nml_text *out;
    const struct nml_fleet *fleet;
    /* The gauges that any host has. */
    bool shown[NML_GAUGE_COUNT];
    bool has_figures;
    /* Why hosts are inconclusive; each reason once. */
    struct nml_strings reasons;
};

static const struct nml_outlier *outlier_of(const struct nml_host_group *group,
                                            const struct nml_member *member)
{
    NML_FOR_EACH (outlier, group->outliers) {
        if (strcmp(outlier->host, member->name) == 0) {
            return outlier;
        }
    }
    return NULL;
}

static enum rank rank_of(const struct nml_member *member, const struct nml_outlier *outlier)
{
    if (outlier) {
        return OUTLIER;
    }
    if (member->verdict == NML_PROBLEMS) {
        return HAS_PROBLEMS;
    }
    return member->verdict == NML_CLEAR ? CLEAR : UNDECIDED;
}

/* NaN unless all the group's figures of that gauge come from one method, and from several hosts. */
static double median_of(const struct nml_host_group *group, enum nml_gauge gauge)
{
    double median = NAN;
    int methods = 0;

    NML_FOR_EACH (norm, group->norms) {
        if (nml_gauge_named(norm->figure) == gauge) {
            median = methods++ == 0 && norm->hosts > 1 ? norm->median : (double)NAN;
        }
    }
    return median;
}

static void put_figure(struct nml_text *out, double value, double ratio, bool is_slow)
{
    /* Adding zero turns -0 into 0. */
    const double percent = round(100 * (ratio - 1)) + 0.0;

    nml_html(out, is_slow ? "<td class=\"slow\">%s" : "<td>%s",
             isnan(value) ? "-" : nml_figure_phrase(value).text);
    if (isfinite(percent)) {
        nml_html(out, " <small>%s%.0f&nbsp;%%</small>", percent > 0 ? "+" : "", percent);
    }
    nml_html(out, "</td>");
}

static void put_finding(const struct table *table, const char *id)
{
    NML_FOR_EACH (common, table->fleet->findings) {
        if (strcmp(common->finding.id, id) == 0) {
            nml_html(table->out, "<a href=\"#finding-%zu\">%s</a> ",
                     (size_t)(common - table->fleet->findings.items), id);
            return;
        }
    }
}

/* Finds the reason among those so far, or adds it. They count from 1. */
static size_t number_of_reason(struct table *table, const char *reason)
{
    size_t at = 0;

    while (at < table->reasons.count && strcmp(table->reasons.items[at], reason) != 0) {
        at++;
    }
    if (at == table->reasons.count) {
        table->out->failed |= nml_strings_add(&table->reasons, reason) < 0;
    }
    return at + 1;
}

/* An outlier is not shown in green, even if it has passed its own checks. */
static void put_verdict(struct table *table, const struct nml_member *member, bool is_outlier)
{
    const char *word = nml_verdict_word(member->verdict);

    if (is_outlier) {
        nml_html(table->out, "<span class=\"verdict\">%s</span> <small>%s</small>", TR("OUTLIER"),
                 nml_phrase_of(TR("Own checks: %s"), word).text);
    } else {
        nml_html(table->out, "<span class=\"verdict %s\">%s</span>",
                 nml_verdict_class(member->verdict), word);
    }
    if (member->verdict == NML_INCONCLUSIVE && member->verdict_reason) {
        const size_t number = number_of_reason(table, member->verdict_reason);

        nml_html(table->out, " <a href=\"#reason-%zu\">[%zu]</a>", number, number);
    }
}

static void put_reasons(const struct table *table)
{
    for (size_t i = 0; i < table->reasons.count; i++) {
        nml_html(table->out, "<p class=\"card\" id=\"reason-%zu\"><b>[%zu]</b> ", i + 1, i + 1);
        nml_html_with_commands(table->out, table->reasons.items[i]);
        nml_html(table->out, "</p>\n");
    }
}

static void put_host(struct table *table, const struct nml_host_group *group,
                     const struct nml_member *member, const struct nml_outlier *outlier)
{
    const size_t number = (size_t)(group - table->fleet->groups.items) + 1;
    struct nml_text *out = table->out;

    nml_html(out, outlier ? "<tr class=\"problem\"><th>%s</th>" : "<tr><th>%s</th>", member->name);
    nml_html(out, "<td><a href=\"#group-%zu\">%zu</a></td><td class=\"words\">", number, number);
    put_verdict(table, member, outlier != NULL);
    nml_html(out, "</td><td class=\"words\">");
    NML_FOR_EACH (id, member->findings) {
        put_finding(table, *id);
    }
    nml_html(out, "</td>");
    for (enum nml_gauge gauge = 0; gauge < NML_GAUGE_COUNT; gauge++) {
        if (table->shown[gauge]) {
            put_figure(out, member->figures.of[gauge],
                       member->figures.of[gauge] / median_of(group, gauge),
                       outlier && nml_strings_contain(&outlier->figures, nml_gauge_key(gauge)));
        }
    }
    nml_html(out, "</tr>\n");
}

static void put_head(const struct table *table)
{
    nml_html(
        table->out,
        "<thead><tr><th>%s</th><th>%s</th><th class=\"words\">%s</th><th class=\"words\">%s</th>",
        TR("Host"), TR("Group"), TR("Verdict"), TR("Findings"));
    for (enum nml_gauge gauge = 0; gauge < NML_GAUGE_COUNT; gauge++) {
        if (table->shown[gauge]) {
            nml_html(table->out, "<th>%s <small>%s</small></th>", nml_gauge_label(gauge),
                     nml_gauge_is_latency(gauge) ? "ns" : "GB/s");
        }
    }
    nml_html(table->out, "</tr></thead>\n");
}

void nml_html_hosts(struct nml_text *out, const struct nml_fleet *fleet)
{
    struct table table = {.out = out, .fleet = fleet};

    NML_FOR_EACH (group, fleet->groups) {
        NML_FOR_EACH (norm, group->norms) {
            table.shown[nml_gauge_named(norm->figure)] = table.has_figures = true;
        }
    }
    nml_html(out, "<h2 id=\"hosts\">%s</h2>\n<p class=\"faint\">%s %s</p>\n", TR("Hosts"),
             TR("Outliers come first, then hosts with problems, then inconclusive ones."),
             table.has_figures
                 ? TR("A percentage is the difference from the median of the group's hosts that "
                      "were measured in the same way.")
                 : "");
    nml_html(out, "<div class=\"card sheet hosts\" tabindex=\"0\"><table>\n");
    put_head(&table);
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        NML_FOR_EACH (group, fleet->groups) {
            NML_FOR_EACH (member, group->hosts) {
                const struct nml_outlier *outlier = outlier_of(group, member);

                if (rank_of(member, outlier) == rank) {
                    put_host(&table, group, member, outlier);
                }
            }
        }
    }
    nml_html(out, "</table></div>\n");
    put_reasons(&table);
    nml_strings_release(&table.reasons);
}
