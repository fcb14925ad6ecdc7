/* A sweep as a bar chart with two logarithmic axes, and its plateaus as a table. */
#include "view/text/measurements/pictures.h"

#include <math.h>
#include <string.h>

#include "base/units.h"

#define ROWS 12
#define MOST_COLUMNS 120
#define MOST_COLUMNS_PER_OCTAVE 4.0
#define MARGIN 8
#define EIGHTHS 8
#define ROOM_FOR_LABEL 8

struct chart {
    const struct nml_page *page;
    const struct nml_measurement *sweep;
    double first_octave;
    double columns_per_octave;
    double floor_log;
    double rows_per_log;
    int columns;
    /* What each column shows, and its height in eighths of a row. */
    const struct nml_point *points[MOST_COLUMNS];
    int heights[MOST_COLUMNS];
    /* One more row on top, for the highest plateau's label. */
    char labels[ROWS + 1][MOST_COLUMNS + ROOM_FOR_LABEL];
};

static int column_of(const struct chart *chart, int64_t size_bytes)
{
    const double octaves = log2((double)NML_MAX(size_bytes, 1)) - chart->first_octave;

    return (int)fmin(fmax(round(octaves * chart->columns_per_octave), 0), MOST_COLUMNS - 2);
}

static double row_of(const struct chart *chart, double value)
{
    return (log(value) - chart->floor_log) * chart->rows_per_log;
}

static void scale(struct chart *chart)
{
    const struct nml_point *points = chart->sweep->points.items;
    const size_t count = chart->sweep->points.count;
    const double room = (double)NML_MIN(chart->page->style.width - MARGIN, MOST_COLUMNS) - 6;
    double least_octave = INFINITY;
    double most_octave = 0;
    double low = INFINITY;
    double high = 0;

    for (size_t i = 0; i < count; i++) {
        least_octave = fmin(least_octave, log2((double)points[i].size_bytes));
        most_octave = fmax(most_octave, log2((double)points[i].size_bytes));
        low = fmin(low, points[i].value);
        high = fmax(high, points[i].value);
    }
    chart->first_octave = least_octave;
    chart->columns_per_octave =
        fmin(MOST_COLUMNS_PER_OCTAVE, room / fmax(most_octave - least_octave, 1));
    /* At least a factor of ten, or a flat curve's noise would fill the chart. */
    chart->floor_log = log(low / 1.5);
    chart->rows_per_log = ROWS / fmax(log(high) - chart->floor_log, log(10));
    for (size_t i = 0; i < count; i++) {
        const int column = column_of(chart, points[i].size_bytes);

        chart->points[column] = &points[i];
        chart->columns = NML_MAX(chart->columns, column + 2);
    }
    for (int column = 0; column < chart->columns; column++) {
        if (!chart->points[column]) {
            chart->points[column] = column > 0 ? chart->points[column - 1] : points;
        }
        chart->heights[column] = (int)lround(EIGHTHS * row_of(chart, chart->points[column]->value));
    }
}

/* On the lowest row that is free of bars along the whole label. */
static void place_label(struct chart *chart, const struct nml_plateau *plateau)
{
    const char *label = nml_names_get(&nml_level_names, plateau->level);
    const int length = (int)strlen(label);
    const int middle =
        (column_of(chart, plateau->from_bytes) + column_of(chart, plateau->to_bytes) + 2) / 2;
    const int start = NML_MAX(middle - length / 2, 0);
    int row = 0;

    for (int column = start; column < start + length && column < chart->columns; column++) {
        row = NML_MAX(row, (chart->heights[column] + EIGHTHS - 1) / EIGHTHS);
    }
    memcpy(&chart->labels[NML_MIN(row, ROWS)][start], label, (size_t)length);
}

static const char *bar_piece(const struct chart *chart, int row, int column)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const int filled = column < chart->columns ? chart->heights[column] - row * EIGHTHS : 0;

    if (filled <= 0) {
        return " ";
    }
    if (!nml_point_is_reliable(chart->points[column])) {
        return nml_point_mark(chart->points[column]);
    }
    if (!chart->page->style.utf8) {
        return filled > EIGHTHS / 2 ? "#" : "_";
    }
    return blocks[NML_MIN(filled, EIGHTHS)];
}

/* The roundest figure that falls within the row, if any does. */
static struct nml_phrase row_tick(const struct chart *chart, int row)
{
    static const double leads[] = {1, 3};
    const double bottom = exp(chart->floor_log + row / chart->rows_per_log);
    const double top = exp(chart->floor_log + (row + 1) / chart->rows_per_log);

    for (size_t i = 0; row < ROWS && i < NML_COUNT(leads); i++) {
        const double tick = leads[i] * pow(10, floor(log10(top / leads[i])));

        if (tick > bottom) {
            return nml_phrase_of("%g", tick);
        }
    }
    return nml_phrase_of("%s", "");
}

static void put_row(const struct chart *chart, int row)
{
    const struct nml_page *page = chart->page;
    const struct nml_phrase tick = row_tick(chart, row);
    const char *axis = tick.text[0] ? "┤" : "│";

    nml_text_printf(page->out, "%*s %s", MARGIN - 2, tick.text, page->style.utf8 ? axis : "|");
    for (int column = 0; column < chart->columns + ROOM_FOR_LABEL; column++) {
        const char letter[] = {chart->labels[row][column], '\0'};

        if (letter[0]) {
            nml_put(page, NML_BOLD, letter);
        } else {
            nml_text_puts(page->out, bar_piece(chart, row, column));
        }
    }
    nml_text_end_line(page->out);
}

static void put_size_axis(const struct chart *chart)
{
    static const char suffixes[] = "BKMGTP";
    const bool utf8 = chart->page->style.utf8;
    struct nml_text *out = chart->page->out;
    struct nml_text names = {0};
    int drawn = 0;

    nml_text_printf(out, "%*s%s", MARGIN - 1, "", utf8 ? "└" : "+");
    for (int octave = 2 * (int)ceil(chart->first_octave / 2); octave < 60; octave += 2) {
        const int column = column_of(chart, INT64_C(1) << octave);

        if (column >= chart->columns - 1 || column < (int)names.length) {
            continue;
        }
        nml_text_repeat(out, utf8 ? "─" : "-", (size_t)(column - drawn));
        nml_text_puts(out, utf8 ? "┬" : "+");
        drawn = column + 1;
        nml_text_repeat(&names, " ", (size_t)column - names.length);
        nml_text_printf(&names, "%d%c ", 1 << (octave % 10), suffixes[octave / 10]);
    }
    nml_text_repeat(out, utf8 ? "─" : "-", (size_t)(chart->columns - drawn));
    nml_text_printf(out, "\n%*s%s", MARGIN, "", nml_text_string(&names));
    nml_text_end_line(out);
    out->failed |= nml_text_release(&names) < 0;
}

static void add_headings(struct nml_table *table, const char *const *headings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        nml_table_add(table, i == 0 ? NML_LEFT : NML_RIGHT, NML_BOLD, headings[i]);
    }
}

static const char *cycles_heading(const struct nml_measurement *sweep)
{
    return isnan(sweep->conditions.clock_ghz) ? "" : TR("cycles");
}

static void add_figure(struct nml_table *table, double value)
{
    nml_table_add(table, NML_RIGHT, NML_PLAIN, isnan(value) ? "" : nml_figure_phrase(value).text);
}

static void put_plateaus(const struct nml_page *page, const struct nml_measurement *sweep)
{
    const char *const headings[] = {TR("Level"), sweep->unit, cycles_heading(sweep), TR("from"),
                                    TR("to")};
    struct nml_table table = {0};

    add_headings(&table, headings, NML_COUNT(headings));
    NML_FOR_EACH (plateau, sweep->plateaus) {
        nml_table_end_row(&table);
        nml_table_add(&table, NML_LEFT, NML_PLAIN,
                      TR(nml_names_get(&nml_level_names, plateau->level)));
        add_figure(&table, plateau->value);
        add_figure(&table, plateau->cycles);
        nml_table_add(&table, NML_RIGHT, NML_PLAIN, nml_size_phrase(plateau->from_bytes).text);
        nml_table_add(&table, NML_RIGHT, NML_PLAIN, nml_size_phrase(plateau->to_bytes).text);
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
}

static void put_points(const struct nml_page *page, const struct nml_measurement *sweep)
{
    const char *const headings[] = {TR("Size"), sweep->unit, TR("low"), TR("high"),
                                    cycles_heading(sweep)};
    struct nml_table table = {0};

    add_headings(&table, headings, NML_COUNT(headings));
    NML_FOR_EACH (point, sweep->points) {
        nml_table_end_row(&table);
        nml_table_add(&table, NML_RIGHT, NML_PLAIN, nml_size_phrase(point->size_bytes).text);
        add_figure(&table, point->value);
        add_figure(&table, point->low);
        add_figure(&table, point->high);
        add_figure(&table, point->value * sweep->conditions.clock_ghz);
        nml_table_add(&table, NML_LEFT, NML_PLAIN, nml_point_mark(point));
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
}

void nml_view_sweep(const struct nml_page *page, const struct nml_machine *machine,
                    const struct nml_measurement *sweep)
{
    struct chart chart = {.page = page, .sweep = sweep};

    (void)machine;
    scale(&chart);
    NML_FOR_EACH (plateau, sweep->plateaus) {
        place_label(&chart, plateau);
    }
    for (int row = ROWS; row >= 0; row--) {
        put_row(&chart, row);
    }
    put_size_axis(&chart);
    if (sweep->plateaus.count > 0) {
        put_plateaus(page, sweep);
    }
    if (page->style.verbose || sweep->plateaus.count == 0) {
        put_points(page, sweep);
    }
}
