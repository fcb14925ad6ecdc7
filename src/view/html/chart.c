/* Curves and bars. */
#include "view/html/html.h"

#include <math.h>

#include "base/units.h"
#include "view/html/ranges.h"
#include "view/kinds.h"

#define WIDTH 520
#define HEIGHT 270
#define LEFT 46
#define RIGHT 496
#define TOP 18
#define BOTTOM 228

/* The band of a single point reaches this far to either side. */
#define BAND_REACH 14
/* A band that is at least this far from its figure has room for a label. */
#define ROOM_FOR_LABEL 40

#define BAR_PITCH 22
#define LETTER_WIDTH 6.9
#define WIDEST_LABEL 270
#define LEAST_BAR_ROOM 120

struct chart {
    struct nml_text *out;
    const struct nml_machine *machine;
    const struct nml_measurement *measurement;
    const struct nml_kind_view *view;
    struct nml_scale x;
    struct nml_scale y;
};

static double width_of(const char *text)
{
    return LETTER_WIDTH * (double)nml_string_width(text);
}

static void choose_scales(struct chart *chart)
{
    const struct nml_measurement *measurement = chart->measurement;
    struct nml_scale *x = &chart->x;
    struct nml_scale *y = &chart->y;

    *x = (struct nml_scale){INFINITY, 0, chart->view->axis.scale == NML_AXIS_SIZES, LEFT, RIGHT};
    *y = (struct nml_scale){INFINITY, 0, chart->view->logarithmic_values, BOTTOM, TOP};
    NML_FOR_EACH (point, measurement->points) {
        x->low = fmin(x->low, chart->view->axis.position(point));
        x->high = fmax(x->high, chart->view->axis.position(point));
        y->low = fmin(y->low, fmin(point->value, point->healthy_low));
        y->high = fmax(y->high, fmax(point->value, nml_range_top(point)));
    }
    x->low = x->logarithmic ? x->low : 0;
    y->low = y->logarithmic ? fmax(y->low / 1.4, 1e-3) : 0;
    y->high *= y->logarithmic ? 1.6 : 1.15;
}

static void put_y_tick(const struct chart *chart, double value)
{
    const double y = nml_scale_at(&chart->y, value);

    if (value >= chart->y.low && value <= chart->y.high) {
        nml_html(chart->out,
                 "<path class=\"grid\" d=\"M%d %.1fH%d\"/><text class=\"end\" x=\"%d\" "
                 "y=\"%.1f\">%g</text>",
                 LEFT, y, RIGHT, LEFT - 6, y + 4, value);
    }
}

static void put_x_tick(const struct chart *chart, double value, const char *label)
{
    const double x = nml_scale_at(&chart->x, value);

    if (value >= chart->x.low && value <= chart->x.high) {
        nml_html(chart->out,
                 "<path class=\"grid\" d=\"M%.1f %dV%d\"/><text x=\"%.1f\" y=\"%d\">%s</text>", x,
                 TOP, BOTTOM, x, BOTTOM + 16, label);
    }
}

static void put_axes(const struct chart *chart)
{
    const struct nml_axis *axis = &chart->view->axis;
    const double x_step =
        fmax(nml_round_step(chart->x.high, 8), axis->scale == NML_AXIS_WHOLE_NUMBERS ? 1 : 0);
    const int doublings = 1 + (int)(log2(chart->x.high / fmax(chart->x.low, 1) + 1) / 7);

    for (int i = 0; i < 60; i++) {
        const int decade = i / 3 - 3;

        put_y_tick(chart, chart->y.logarithmic ? (double[]){1, 2, 5}[i % 3] * pow(10, decade)
                                               : i * nml_round_step(chart->y.high, 6));
        if (!chart->x.logarithmic) {
            put_x_tick(chart, i * x_step, nml_phrase_of("%g", i * x_step).text);
        } else if (i % doublings == 0) {
            put_x_tick(chart, ldexp(1, i), nml_size_phrase(INT64_C(1) << i).text);
        }
    }
    nml_html(chart->out, "<text x=\"%d\" y=\"%d\">%s</text>\n", (LEFT + RIGHT) / 2, HEIGHT - 6,
             TR(axis->label));
}

static double x_of(const struct chart *chart, const struct nml_point *point)
{
    return nml_scale_at(&chart->x, chart->view->axis.position(point));
}

/* Every note is in the tip. Only a knee and the end of a curve have room to show theirs. */
static void put_dot(const struct chart *chart, const struct nml_point *point, bool is_last)
{
    const struct nml_phrase note = nml_note_of_point(chart->machine, chart->measurement, point);
    const double x = x_of(chart, point);
    const double y = nml_scale_at(&chart->y, point->value);

    nml_html(
        chart->out,
        "<circle class=\"dot%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"><title>%s%s%s</title></circle>",
        nml_point_is_reliable(point) ? "" : " unreliable", x, y, point->knee == NML_YES ? 5 : 2.5,
        nml_point_tip(chart->measurement, point).text, note.text[0] ? TR(", ") : "", note.text);
    if (note.text[0] && (point->knee == NML_YES || is_last)) {
        nml_html(chart->out, "<text class=\"strong end\" x=\"%.1f\" y=\"%.1f\">%s</text>",
                 fmax(x - 4, width_of(note.text)), y - 9, note.text);
    }
    if (!nml_point_is_reliable(point)) {
        nml_html(chart->out, "<text class=\"mark\" x=\"%.1f\" y=\"%.1f\">%s</text>", x, y + 16,
                 nml_point_mark(point));
    }
}

static void put_series(const struct chart *chart, const struct nml_point *first,
                       const struct nml_point *end)
{
    struct nml_text *out = chart->out;

    nml_html(out, "<g class=\"%s\"><path class=\"band\" d=\"M",
             first->domain == NML_DOMAIN_L3_GROUP ? "second" : "first");
    for (const struct nml_point *point = first; point < end; point++) {
        nml_html(out, " %.1f,%.1f", x_of(chart, point),
                 nml_scale_at(&chart->y, fmax(point->high, point->value)));
    }
    for (const struct nml_point *point = end; point-- > first;) {
        nml_html(out, " %.1f,%.1f", x_of(chart, point),
                 nml_scale_at(&chart->y, fmin(point->low, point->value)));
    }
    nml_html(out, "\"/>\n<path class=\"line\" d=\"M");
    for (const struct nml_point *point = first; point < end; point++) {
        nml_html(out, " %.1f,%.1f", x_of(chart, point), nml_scale_at(&chart->y, point->value));
    }
    nml_html(out, "\"/>\n");
    for (const struct nml_point *point = first; point < end; point++) {
        put_dot(chart, point, point + 1 == end);
    }
    nml_html(out, "</g>\n");
    if (first->domain) {
        nml_html(out, "<text class=\"strong end\" x=\"%.1f\" y=\"%.1f\">%s</text>",
                 fmax(x_of(chart, end - 1), 2.5 * LEFT),
                 nml_scale_at(&chart->y, end[-1].value) + 20, nml_domain_label(first->domain));
    }
}

static void put_band_label(const struct chart *chart, const struct nml_point *point, double centre)
{
    const struct nml_phrase label = nml_healthy_phrase(point);
    const double reach = width_of(label.text) / 2;

    nml_html(chart->out, "<text class=\"strong on-healthy\" x=\"%.1f\" y=\"%.1f\">%s</text>",
             fmax(fmin(centre, WIDTH - reach - 4), LEFT + reach),
             fmin(nml_scale_at(&chart->y, point->healthy_low) + 16, BOTTOM - 3), label.text);
}

/* A band for each run of points with one range. Only one is labelled, so that no labels collide. */
static void put_ranges(const struct chart *chart)
{
    const struct nml_measurement *measurement = chart->measurement;
    const struct nml_point *end = measurement->points.items + measurement->points.count;
    const double reach = fmin(BAND_REACH, (RIGHT - LEFT) / 2.0 / (double)measurement->points.count);
    bool labelled = false;

    for (const struct nml_point *first = measurement->points.items, *next = first; first < end;
         first = next) {
        double left = INFINITY;
        double right = 0;
        double gap = INFINITY;
        double margin;

        for (; next < end && nml_same_range(next, first); next++) {
            left = fmin(left, x_of(chart, next));
            right = fmax(right, x_of(chart, next));
            gap = fmin(gap, fabs(nml_scale_at(&chart->y, next->value) -
                                 nml_scale_at(&chart->y, first->healthy_low)));
        }
        /* Neighbouring bands meet, but that of an end point alone must be wide enough to see. */
        margin = next == first + 1 && (next == end || first == measurement->points.items)
                     ? BAND_REACH
                     : reach;
        nml_draw_range(chart->out, first, &chart->y, true, fmax(left - margin, LEFT),
                       right + margin);
        if (!labelled && nml_has_range(first) && gap >= ROOM_FOR_LABEL) {
            put_band_label(chart, first, (left + right) / 2);
            labelled = true;
        }
    }
}

static void put_plateaus(const struct chart *chart)
{
    NML_FOR_EACH (plateau, chart->measurement->plateaus) {
        const double x =
            nml_scale_at(&chart->x, sqrt((double)plateau->from_bytes * (double)plateau->to_bytes));
        struct nml_phrase tip = nml_phrase_of("%s - %s", nml_size_phrase(plateau->from_bytes).text,
                                              nml_size_phrase(plateau->to_bytes).text);

        if (!isnan(plateau->cycles)) {
            nml_phrase_append(
                &tip, TR(", "),
                nml_phrase_of(TR("%s cycles"), nml_figure_phrase(plateau->cycles).text).text);
        }
        nml_html(chart->out,
                 "<text class=\"strong\" x=\"%.1f\" y=\"%.1f\">%s: %s<title>%s</title></text>",
                 fmin(x, RIGHT - 24), nml_scale_at(&chart->y, plateau->value) - 12,
                 TR(nml_names_get(&nml_level_names, plateau->level)),
                 nml_figure_phrase(plateau->value).text, tip.text);
    }
}

void nml_draw_curve(struct nml_text *out, const struct nml_machine *machine,
                    const struct nml_measurement *measurement)
{
    const struct nml_point *end = measurement->points.items + measurement->points.count;
    const struct nml_kind_view *view = nml_kind_view_of(measurement->kind);
    struct chart chart = {.out = out, .machine = machine, .measurement = measurement, .view = view};

    if (measurement->points.count < view->axis.least_points ||
        isnan(view->axis.position(measurement->points.items))) {
        nml_draw_bars(out, machine, measurement);
        return;
    }
    choose_scales(&chart);
    nml_html(out, "<svg class=\"chart\" role=\"img\" viewBox=\"0 0 %d %d\">\n", WIDTH, HEIGHT);
    put_axes(&chart);
    put_ranges(&chart);
    for (const struct nml_point *first = measurement->points.items, *next = first; first < end;
         first = next) {
        while (next < end && next->domain == first->domain) {
            next++;
        }
        put_series(&chart, first, next);
    }
    put_plateaus(&chart);
    nml_html(out, "</svg>\n");
    nml_draw_range_legend(out, measurement, false);
}

/* What stands to the right of a bar: "66.0* (86 % of peak)". */
static struct nml_phrase bar_caption(const struct nml_machine *machine,
                                     const struct nml_measurement *measurement,
                                     const struct nml_point *point)
{
    const struct nml_phrase note = nml_note_of_point(machine, measurement, point);

    return nml_phrase_of("%s%s%s", nml_figure_of(measurement, point->value).text,
                         nml_point_is_reliable(point) ? "" : nml_point_mark(point),
                         note.text[0] ? nml_phrase_of(TR(" (%s)"), note.text).text : "");
}

/* The caption stands beyond all of them. */
static double end_of_bar(const struct nml_point *point)
{
    return fmax(fmax(point->value, point->high), nml_range_top(point));
}

void nml_draw_bars(struct nml_text *out, const struct nml_machine *machine,
                   const struct nml_measurement *measurement)
{
    struct nml_scale scale = {.from = 40};
    double caption_width = 0;
    double width;
    size_t y = 4;

    NML_FOR_EACH (point, measurement->points) {
        const double label_width = width_of(nml_point_label(measurement->kind, point).text);

        scale.from = fmin(fmax(scale.from, 18 + label_width), WIDEST_LABEL);
        scale.high = fmax(scale.high, end_of_bar(point));
        caption_width =
            fmax(caption_width, 18 + width_of(bar_caption(machine, measurement, point).text));
    }
    width = fmax(WIDTH, scale.from + LEAST_BAR_ROOM + caption_width);
    scale.to = width - caption_width;
    nml_html(out, "<svg class=\"chart\" role=\"img\" viewBox=\"0 0 %.0f %zu\">\n", width,
             measurement->points.count * BAR_PITCH + 4);
    NML_FOR_EACH (point, measurement->points) {
        nml_html(out,
                 "<text class=\"end\" x=\"%.1f\" y=\"%zu\">%s</text><rect class=\"bar %s%s\" "
                 "x=\"%.1f\" y=\"%zu\" "
                 "width=\"%.1f\" height=\"16\" rx=\"2\"><title>%s</title></rect>",
                 scale.from - 8, y + 12, nml_point_label(measurement->kind, point).text,
                 point->ring == NML_RING_CLASSIC ? "second" : "first",
                 nml_point_is_reliable(point) ? "" : " unreliable", scale.from, y,
                 nml_scale_at(&scale, point->value) - scale.from,
                 nml_point_tip(measurement, point).text);
        nml_draw_range(out, point, &scale, false, (double)y - 3, (double)y + 19);
        if (point->low < point->high) {
            nml_html(out, "<path class=\"whisker\" d=\"M%.1f %zuH%.1f\"/>",
                     nml_scale_at(&scale, point->low), y + 8, nml_scale_at(&scale, point->high));
        }
        nml_html(out, "<text class=\"start strong\" x=\"%.1f\" y=\"%zu\">%s</text>\n",
                 nml_scale_at(&scale, end_of_bar(point)) + 6, y + 12,
                 bar_caption(machine, measurement, point).text);
        y += BAR_PITCH;
    }
    nml_html(out, "</svg>\n");
    nml_draw_range_legend(out, measurement, false);
}
