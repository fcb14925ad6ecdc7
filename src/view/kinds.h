/* How each kind of measurement is shown: as text, on the page and as a metric. */
#pragma once

#include "view/html/html.h"
#include "view/notes/notes.h"
#include "view/text/measurements/pictures.h"

/* The horizontal axis of a curve, or the first column of a table of bars. */
struct nml_axis {
    /* May be NULL for bars. */
    const char *label;
    /* Where a point lies. A measurement whose first point has NaN is drawn as bars. */
    double (*position)(const struct nml_point *point);
    enum {
        NML_AXIS_WHOLE_NUMBERS,
        NML_AXIS_REAL_NUMBERS,
        /* Bytes, on a logarithmic scale. */
        NML_AXIS_SIZES,
    } scale;
    /* A measurement with fewer points is drawn as bars. */
    size_t least_points;
};

struct nml_metric {
    /* Without "numalens_". NULL if the kind has no metric. */
    const char *name;
    /* From the measurement's unit to the metric's. */
    double scale;
    const char *help;
};

struct nml_kind_view {
    enum nml_measurement_kind kind;
    /* Of a curve on the page. */
    bool logarithmic_values;
    const char *title;
    /* How to read the picture. May be NULL. */
    const char *subtitle;

    /* What all the points share, and the line of conditions therefore gives. */
    bool one_size;
    bool one_thread_count;
    bool one_cpu;
    /* A point's samples are the rounds of a trial. */
    bool in_rounds;

    /* Which point it is: "node 0 to 3". */
    struct nml_phrase (*point_label)(const struct nml_point *point);
    /* May be NULL, for nml_value_phrase. */
    struct nml_phrase (*figure)(double value);

    /* For both the text and the page. Each may be NULL. */
    nml_point_note *point_note;
    /* What follows the picture. */
    nml_note_writer *explain;
    /* What comes last, after the conditions and the cautions. */
    nml_note_writer *conclude;

    nml_picture *text_picture;
    nml_drawing *page_picture;
    struct nml_axis axis;

    struct nml_metric metric;
};

/* Each kind in the order of the page, then NULL. */
const struct nml_kind_view *nml_kind_view_at(size_t index);

/* The kind must be known. */
const struct nml_kind_view *nml_kind_view_of(enum nml_measurement_kind kind);
