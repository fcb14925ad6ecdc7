/* What healthy machines reach, and the peak, as each kind of chart draws them. */
#pragma once

#include "view/html/html.h"

bool nml_has_range(const struct nml_point *point);

/* Whether two points have the same range and peak, or lack the same. */
bool nml_same_range(const struct nml_point *a, const struct nml_point *b);

/* The highest value that an axis must have for the point's range and peak; NaN without them. */
double nml_range_top(const struct nml_point *point);

/* "healthy: 355-369" */
struct nml_phrase nml_healthy_phrase(const struct nml_point *point);

/* The range as a band and the peak as a line across the scale, from `from` to `to` beside it. */
void nml_draw_range(struct nml_text *out, const struct nml_point *point,
                    const struct nml_scale *scale, bool scale_is_vertical, double from, double to);

/* Under a chart; nothing if no point has a range or a peak. */
void nml_draw_range_legend(struct nml_text *out, const struct nml_measurement *measurement,
                           bool has_corners);

/* A heat map cannot show a band, so its cells that have one are also drawn as dots on a scale. */
void nml_draw_range_strips(struct nml_text *out, const struct nml_measurement *matrix);
