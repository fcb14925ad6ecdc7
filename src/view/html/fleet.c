#include "view/html/html.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "view/text/fleet.h"

#define BINS 60
#define MOST_HOSTS_IN_TIP 8
#define LEFT 20
#define RIGHT 500
#define BASE 62
#define TALLEST 50

struct bin {
    int hosts;
    struct nml_phrase names;
};

/* Heights are logarithmic, or one host would vanish beside thousands. */
static void put_bins(struct nml_text *out, const struct nml_host_group *group,
                     const struct nml_norm *norm, const struct nml_scale *scale)
{
    const enum nml_gauge gauge = nml_gauge_named(norm->figure);
    const double width = (double)(RIGHT - LEFT) / BINS;
    struct bin bins[BINS] = {{0}};

    NML_FOR_EACH (member, group->hosts) {
        const double value = member->figures.of[gauge];
        struct bin *bin = &bins[(int)fmin((nml_scale_at(scale, value) - LEFT) / width, BINS - 1)];

        if (!isnan(value) && bin->hosts++ < MOST_HOSTS_IN_TIP) {
            nml_phrase_append(
                &bin->names, ", ",
                nml_phrase_of("%s %s", member->name, nml_figure_phrase(value).text).text);
        }
    }
    for (int i = 0; i < BINS; i++) {
        const double height =
            TALLEST * log(1 + bins[i].hosts) / log(1 + (double)group->hosts.count);
        const double x = LEFT + i * width;
        const double beyond = x + width / 2 - nml_scale_at(scale, norm->limit);
        const bool outlying = !isnan(norm->limit) && (beyond > 0) == nml_gauge_is_latency(gauge);

        if (bins[i].hosts > 0) {
            nml_html(out,
                     "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" "
                     "height=\"%.1f\"><title>%s%s</title></rect>",
                     outlying ? "outlying" : "bar first", x, BASE - height, width - 1, height,
                     bins[i].names.text,
                     bins[i].hosts > MOST_HOSTS_IN_TIP
                         ? nml_phrase_of(TR(" and %d more"), bins[i].hosts - MOST_HOSTS_IN_TIP).text
                         : "");
        }
    }
}

static void put_histogram(struct nml_text *out, const struct nml_host_group *group,
                          const struct nml_norm *norm)
{
    const enum nml_gauge gauge = nml_gauge_named(norm->figure);
    struct nml_scale scale = {fmin(norm->median, norm->limit), fmax(norm->median, norm->limit),
                              false, LEFT, RIGHT};
    double step;

    NML_FOR_EACH (member, group->hosts) {
        scale.low = fmin(scale.low, member->figures.of[gauge]);
        scale.high = fmax(scale.high, member->figures.of[gauge]);
    }
    scale.low *= 0.95;
    scale.high *= 1.05;
    step = nml_round_step(scale.high - scale.low, 8);
    nml_html(out,
             "<svg class=\"chart\" role=\"img\" viewBox=\"0 0 520 84\"><path class=\"grid\" "
             "d=\"M%d %dH%d\"/>",
             LEFT, BASE, RIGHT);
    for (int i = 0; i <= 8 && (ceil(scale.low / step) + i) * step <= scale.high; i++) {
        const double value = (ceil(scale.low / step) + i) * step;

        nml_html(out, "<text x=\"%.1f\" y=\"%d\">%g</text>", nml_scale_at(&scale, value), BASE + 16,
                 value);
    }
    if (!isnan(norm->limit)) {
        nml_html(out, "<path class=\"limit\" d=\"M%.1f 6V%d\"/>", nml_scale_at(&scale, norm->limit),
                 BASE);
    }
    put_bins(out, group, norm, &scale);
    nml_html(out, "</svg>\n");
}

static void put_group(struct nml_text *out, const struct nml_host_group *group, size_t number)
{
    nml_html(out, "<h2 id=\"group-%zu\">%s%s%s</h2>\n<p class=\"faint\">%s</p>\n", number,
             nml_phrase_of(TR("Group %zu"), number).text, TR(": "), group->hardware, group->range);
    NML_FOR_EACH (outlier, group->outliers) {
        nml_html(
            out,
            "<p class=\"card finding problem\"><b><span class=\"tag\">%s</span> %s</b>: %s</p>\n",
            TR("OUTLIER"), outlier->host, outlier->summary);
    }
    nml_html(out, "<div class=\"pairs\">\n");
    NML_FOR_EACH (norm, group->norms) {
        int methods = 0;

        NML_FOR_EACH (other, group->norms) {
            methods += strcmp(other->figure, norm->figure) == 0;
        }
        nml_html(out, "<figure class=\"card\">\n<h3>%s</h3>\n",
                 nml_gauge_label(nml_gauge_named(norm->figure)));
        /* Figures of different methods do not belong on one axis. */
        if (methods == 1 && norm->hosts > 1) {
            put_histogram(out, group, norm);
        }
        nml_html(out, "<figcaption><small>%s</small></figcaption>\n</figure>\n",
                 nml_norm_phrase(norm).text);
    }
    nml_html(out, "</div>\n");
    if (group->differences.count > 0) {
        nml_html(out, "<div class=\"card\">\n<h3>%s</h3>\n", TR("Other differences"));
        NML_FOR_EACH (oddity, group->differences) {
            struct nml_text line = {0};

            nml_describe_oddity(oddity, &line);
            nml_html(out, "<p>%s <small>%s</small></p>\n", nml_text_string(&line), oddity->range);
            out->failed |= nml_text_release(&line) < 0;
        }
        nml_html(out, "</div>\n");
    }
}

/* The times that numalens writes sort as text. */
static void put_period(struct nml_text *out, const struct nml_fleet *fleet)
{
    const char *first = NULL;
    const char *last = NULL;
    struct nml_phrase period = nml_phrase_of("%s", TR("unknown"));
    int undated = 0;

    NML_FOR_EACH (group, fleet->groups) {
        NML_FOR_EACH (member, group->hosts) {
            const char *time = member->taken_at;

            first = time && (!first || strcmp(time, first) < 0) ? time : first;
            last = nml_string_compare(time, last) > 0 ? time : last;
            undated += !time;
        }
    }
    if (first && last) {
        period = nml_time_phrase(first);
        if (strcmp(period.text, nml_time_phrase(last).text) != 0) {
            nml_phrase_append(&period, " - ", nml_time_phrase(last).text);
        }
        if (undated > 0) {
            nml_phrase_append(
                &period, TR("; "),
                nml_phrase_of(TRN("unknown for %d host", "unknown for %d hosts", undated), undated)
                    .text);
        }
    }
    nml_html(out, "<p class=\"faint\">%s%s%s</p>\n", TR("Data taken"), TR(": "), period.text);
}

struct nml_phrase nml_html_fleet(struct nml_text *out, const struct nml_result *result)
{
    const struct nml_fleet *fleet = &result->snapshot->fleet;

    put_period(out, fleet);
    nml_html_open_verdict(out, nml_fleet_verdict(fleet), nml_fleet_tally(fleet).text);
    nml_html(out, "<p><a href=\"#hosts\">%s</a></p>\n</div>\n", TR("Table of all hosts"));
    NML_FOR_EACH (group, fleet->groups) {
        put_group(out, group, (size_t)(group - fleet->groups.items) + 1);
    }
    if (fleet->findings.count > 0) {
        nml_html(out, "<h2>%s</h2>\n", TR("Findings"));
    }
    NML_FOR_EACH (common, fleet->findings) {
        nml_html_open_finding(out, &common->finding, nml_common_summary(common).text,
                              (size_t)(common - fleet->findings.items));
        nml_html_row(out, TR("Hosts"), common->range);
        nml_html_close_finding(out);
    }
    if (fleet->left_out.count > 0) {
        nml_html(out, "<h2>%s</h2>\n<div class=\"card\">\n", TR("Left out"));
        NML_FOR_EACH (omission, fleet->left_out) {
            nml_html(out, "<p><b>%s</b>: %s</p>\n", omission->name, omission->reason);
        }
        nml_html(out, "</div>\n");
    }
    nml_html_hosts(out, fleet);
    return nml_phrase_of("%s", TR("Fleet report"));
}
