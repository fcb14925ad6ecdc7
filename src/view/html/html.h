/* The parts of a page. */
#pragma once

#include "view/format.h"
#include "view/notes/notes.h"
#include "view/view.h"

/*
 * Like printf, but what %s brings is escaped, so that it stays text in an element or between an
 * attribute's quotes. Markup can only be in the format. It knows %s, %d, %zu and %f or %g.
 */
void nml_html(struct nml_text *out, const char *format, ...) NML_PRINTF(2);

/* The body of a page, from the lines under its heading on. Returns what to call the page. */
typedef struct nml_phrase nml_page_writer(struct nml_text *out, const struct nml_result *result);

nml_page_writer nml_html_report;
nml_page_writer nml_html_diff;
nml_page_writer nml_html_fleet;
nml_page_writer nml_html_optimization;

/* Opens the box of a verdict; the caller adds paragraphs, and closes the <div>. */
void nml_html_open_verdict(struct nml_text *out, enum nml_verdict verdict, const char *headline);

/* The class that gives a verdict its colour and its sign. */
const char *nml_verdict_class(enum nml_verdict verdict);

/* "2026-03-01 09:30 UTC". A time in another form than numalens writes stays as it is. */
struct nml_phrase nml_time_phrase(const char *taken_at);

/* A paragraph for each note. Releases them. */
void nml_html_notes(struct nml_text *out, const char *class, struct nml_notes notes);

/* A row of a <dl>; none without a value. */
void nml_html_row(struct nml_text *out, const char *label, const char *value);

/* Text whose commands are marked as in diagnose/commands.h. */
void nml_html_with_commands(struct nml_text *out, const char *marked);

/* A finding's card, up to the end of its rows; more may follow before nml_html_close_finding. */
void nml_html_open_finding(struct nml_text *out, const struct nml_finding *finding,
                           const char *summary, size_t number);
void nml_html_close_finding(struct nml_text *out);

/* For a text view whose output is then escaped and put on the page. */
struct nml_page nml_html_text_page(struct nml_text *out);

void nml_html_machine(struct nml_text *out, const struct nml_snapshot *snapshot);

/* The graph over the L3 groups, and the verdict; nothing if the snapshot has no sharing. */
void nml_html_sharing(struct nml_text *out, const struct nml_snapshot *snapshot);

/* The table of a fleet's hosts. It links to the groups and findings by their numbers. */
void nml_html_hosts(struct nml_text *out, const struct nml_fleet *fleet);

/* The measurement has at least one point. */
typedef void nml_drawing(struct nml_text *out, const struct nml_machine *machine,
                         const struct nml_measurement *measurement);

nml_drawing nml_draw_matrix;
nml_drawing nml_draw_c2c;
nml_drawing nml_draw_bars;
/* It needs an axis in the row of view/kinds.c, and draws bars if there are too few points. */
nml_drawing nml_draw_curve;

/* For hovering: "node 0 to 1: 204 ns (203-206)". */
struct nml_phrase nml_point_tip(const struct nml_measurement *measurement,
                                const struct nml_point *point);

/* Maps the values from low to high onto the coordinates from `from` to `to`. */
struct nml_scale {
    double low;
    double high;
    bool logarithmic;
    double from;
    double to;
};

double nml_scale_at(const struct nml_scale *scale, double value);

/* 1, 2 or 5 times a power of ten, which cuts the span into at most so many parts. */
double nml_round_step(double span, int parts);
