#include "view/html/ranges.h"

#include <math.h>

#include "base/units.h"

/* A range may be a single figure, which must still show. */
#define LEAST_BAND 5

#define WIDTH 520
#define LEFT 24
#define RIGHT 496
#define STRIP_PITCH 42
#define MOST_STRIPS 8
#define MOST_TICKS 8

bool nml_has_range(const struct nml_point *point)
{
    return point->healthy_low > 0 && point->healthy_high >= point->healthy_low;
}

static bool has_peak(const struct nml_point *point)
{
    return point->peak_gbs > 0;
}

static bool same_figure(double a, double b)
{
    return isnan(a) || isnan(b) ? isnan(a) && isnan(b) : !islessgreater(a, b);
}

bool nml_same_range(const struct nml_point *a, const struct nml_point *b)
{
    return same_figure(a->healthy_low, b->healthy_low) &&
           same_figure(a->healthy_high, b->healthy_high) && same_figure(a->peak_gbs, b->peak_gbs);
}

double nml_range_top(const struct nml_point *point)
{
    return fmax(nml_has_range(point) ? point->healthy_high : (double)NAN,
                has_peak(point) ? point->peak_gbs : (double)NAN);
}

struct nml_phrase nml_healthy_phrase(const struct nml_point *point)
{
    return nml_phrase_of(TR("healthy: %s"),
                         nml_range_phrase(point->healthy_low, point->healthy_high).text);
}

void nml_draw_range(struct nml_text *out, const struct nml_point *point,
                    const struct nml_scale *scale, bool scale_is_vertical, double from, double to)
{
    if (nml_has_range(point)) {
        const double low = nml_scale_at(scale, point->healthy_low);
        const double high = nml_scale_at(scale, point->healthy_high);
        const double size = fmax(fabs(high - low), LEAST_BAND);

        nml_html(
            out,
            scale_is_vertical
                ? "<rect class=\"healthy\" y=\"%.1f\" height=\"%.1f\" x=\"%.1f\" width=\"%.1f\">"
                : "<rect class=\"healthy\" x=\"%.1f\" width=\"%.1f\" y=\"%.1f\" height=\"%.1f\">",
            (low + high - size) / 2, size, from, to - from);
        nml_html(out, "<title>%s</title></rect>", nml_healthy_phrase(point).text);
    }
    if (has_peak(point)) {
        const double at = nml_scale_at(scale, point->peak_gbs);

        nml_html(out, "<path class=\"peak\" d=\"M%.1f %.1f%s%.1f\"/>",
                 scale_is_vertical ? from : at, scale_is_vertical ? at : from,
                 scale_is_vertical ? "H" : "V", to);
    }
}

void nml_draw_range_legend(struct nml_text *out, const struct nml_measurement *measurement,
                           bool has_corners)
{
    bool any_range = false;
    bool any_peak = false;

    NML_FOR_EACH (point, measurement->points) {
        any_range |= nml_has_range(point);
        any_peak |= has_peak(point);
    }
    if (!any_range && !any_peak) {
        return;
    }
    nml_html(out, "<p class=\"legend\">");
    if (any_range) {
        nml_html(out,
                 "<span><svg><rect class=\"healthy\" width=\"18\" height=\"12\"/></svg>%s</span>",
                 TR("healthy machines"));
    }
    if (any_peak) {
        nml_html(out, "<span><svg><path class=\"peak\" d=\"M0 6H18\"/></svg>%s</span>",
                 TR("peak of the channels"));
    }
    if (has_corners) {
        nml_html(out, "<span><svg><path class=\"corner\" d=\"M6 1h10l-10 10z\"/></svg>%s</span>",
                 TR("cells shown as dots"));
    }
    nml_html(out, "</p>\n");
}

/* The cells of a matrix that have one range, and are all local or all remote. */
struct strip {
    const struct nml_point *first;
    double least;
    double most;
};

static bool is_local(const struct nml_point *point)
{
    return point->cpu_node == point->memory_node;
}

static bool is_in_strip(const struct nml_point *point, const struct strip *strip)
{
    return nml_same_range(point, strip->first) && is_local(point) == is_local(strip->first);
}

/* With more kinds of cell than strips, local ones get theirs first. */
static size_t find_strips(const struct nml_measurement *matrix, struct strip *strips)
{
    size_t count = 0;

    for (int local = 1; local >= 0; local--) {
        NML_FOR_EACH (point, matrix->points) {
            size_t at = 0;

            if (isnan(nml_range_top(point)) || is_local(point) != local) {
                continue;
            }
            while (at < count && !is_in_strip(point, &strips[at])) {
                at++;
            }
            if (at == count && count < MOST_STRIPS) {
                strips[count++] = (struct strip){point, NAN, NAN};
            }
            if (at < count) {
                strips[at].least = fmin(strips[at].least, point->value);
                strips[at].most = fmax(strips[at].most, point->value);
            }
        }
    }
    return count;
}

static void put_strip(struct nml_text *out, const struct nml_measurement *matrix,
                      const struct strip *strip, const struct nml_scale *scale, double top)
{
    const struct nml_point *first = strip->first;
    const struct nml_phrase figures = nml_range_phrase(strip->least, strip->most);
    /* One dot for each place along the strip is all that can be seen. */
    bool taken[WIDTH] = {false};

    nml_html(out,
             "<text class=\"start strong\" x=\"%d\" y=\"%.0f\">%s %s %s</text>"
             "<rect class=\"void\" x=\"%d\" y=\"%.0f\" width=\"%d\" height=\"16\"/>",
             LEFT, top + 13, is_local(first) ? TR("Local:") : TR("Other socket:"), figures.text,
             matrix->unit, LEFT, top + 19, RIGHT - LEFT);
    if (nml_has_range(first)) {
        nml_html(out, "<text class=\"end on-healthy\" x=\"%d\" y=\"%.0f\">%s</text>", RIGHT,
                 top + 13, nml_healthy_phrase(first).text);
    }
    nml_draw_range(out, first, scale, false, top + 17, top + 37);
    NML_FOR_EACH (point, matrix->points) {
        const int x = (int)lround(nml_scale_at(scale, point->value));

        if (is_in_strip(point, strip) && !taken[x]) {
            taken[x] = true;
            nml_html(out,
                     "<circle class=\"dot first%s\" cx=\"%d\" cy=\"%.0f\" r=\"4\"><title>%s</title>"
                     "</circle>",
                     nml_point_is_reliable(point) ? "" : " unreliable", x, top + 27,
                     nml_point_tip(matrix, point).text);
        }
    }
}

void nml_draw_range_strips(struct nml_text *out, const struct nml_measurement *matrix)
{
    struct strip strips[MOST_STRIPS];
    const size_t count = find_strips(matrix, strips);
    struct nml_scale scale = {.from = LEFT, .to = RIGHT};
    double step;

    if (count == 0) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        scale.high = fmax(scale.high, 1.04 * fmax(strips[i].most, nml_range_top(strips[i].first)));
    }
    nml_html(out, "<svg class=\"chart strips\" role=\"img\" viewBox=\"0 0 %d %zu\">\n", WIDTH,
             count * STRIP_PITCH + 16);
    for (size_t i = 0; i < count; i++) {
        put_strip(out, matrix, &strips[i], &scale, (double)i * STRIP_PITCH);
    }
    step = nml_round_step(scale.high, MOST_TICKS);
    for (int i = 0; i <= MOST_TICKS && i * step <= scale.high; i++) {
        nml_html(out, "<text x=\"%.1f\" y=\"%zu\">%g</text>", nml_scale_at(&scale, i * step),
                 count * STRIP_PITCH + 10, i * step);
    }
    nml_html(out, "</svg>\n");
}
