/* Heat maps: between nodes, and between CPUs. */
#include "view/html/html.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "base/units.h"
#include "model/host/topology.h"
#include "view/captions.h"
#include "view/html/ranges.h"

#define SHADES 10
#define FIRST_DARK_SHADE 6

/* The scale spans at least this ratio, or noise would look like structure. */
#define LEAST_SPAN 1.6
/* The scale leaves out this share of extreme cells, so that they do not flatten the rest. */
#define OUTLIER_SHARE 0.005

#define MARGIN 38
#define LEGEND_HEIGHT 46
#define LEGEND_STEP 26
#define LEAST_PITCH_FOR_FIGURES 26

/* These limit the size of the page: beyond them, neighbours share a cell or a tip. */
#define MOST_CELLS_ACROSS 256
#define MOST_TIPS_ACROSS 64
#define MOST_LABELS 32
#define WIDEST_ID_LIST 40

struct axis {
    int ids[NML_MAX_CPUS];
    /* By id. */
    int positions[NML_MAX_CPUS];
    int count;
};

struct cell {
    const struct nml_point *last;
    double sum;
    int count;
};

struct map {
    struct nml_text *out;
    const struct nml_measurement *measurement;
    struct axis rows;
    struct axis columns;
    /* Both axes are the same CPUs, and each point fills two cells. */
    bool of_cpus;
    /* Ids in each cell, along either axis. */
    int bin;
    int cells_down;
    int cells_across;
    struct cell *cells;
    /* From a value to a shade. */
    struct nml_scale scale;
    double cell_width;
    double cell_height;
};

static void extend(struct axis *axis, int id)
{
    axis->positions[id] = axis->count;
    axis->ids[axis->count++] = id;
}

static struct cell *cell_at(const struct map *map, int row, int column)
{
    return &map->cells[(size_t)row * (size_t)map->cells_across + (size_t)column];
}

static void add_to_cell(struct map *map, int row_id, int column_id, const struct nml_point *point)
{
    struct cell *cell = cell_at(map, map->rows.positions[row_id] / map->bin,
                                map->columns.positions[column_id] / map->bin);

    cell->last = point;
    /* As in the text: such a map is mostly too fine for marks, so a disturbed pair gets no shade.
     */
    if (!map->of_cpus || !point->disturbed) {
        cell->sum += point->value;
        cell->count++;
    }
}

static int shade_of(const struct map *map, const struct cell *cell)
{
    return cell->count ? (int)fmin(nml_scale_at(&map->scale, cell->sum / cell->count), SHADES - 1)
                       : NML_UNKNOWN;
}

static int choose_scale(struct map *map)
{
    const struct nml_measurement *measurement = map->measurement;
    const size_t count = measurement->points.count;
    const size_t outliers = (size_t)(OUTLIER_SHARE * (double)count);
    double *values = calloc(count, sizeof(*values));

    if (!values) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = measurement->points.items[i].value;
    }
    nml_sort_values(values, count);
    map->scale =
        nml_higher_is_better(measurement)
            ? (struct nml_scale){values[count - 1],
                                 fmin(values[outliers], values[count - 1] / LEAST_SPAN), true, 0,
                                 SHADES}
            : (struct nml_scale){values[outliers],
                                 fmax(values[count - 1 - outliers], values[outliers] * LEAST_SPAN),
                                 true, 0, SHADES};
    /* A machine that is slow in every cell must not get the shades of a fast one. */
    NML_FOR_EACH (point, measurement->points) {
        map->scale.low = nml_higher_is_better(measurement)
                             ? fmax(map->scale.low, point->healthy_low)
                             : fmin(map->scale.low, point->healthy_high);
    }
    /* Between CPUs, the few near pairs would otherwise take half of the shades. */
    map->scale.logarithmic = !map->of_cpus;
    free(values);
    return 0;
}

/* One path for each shade, of runs along the rows. */
static void put_cells(const struct map *map)
{
    nml_html(map->out,
             "<g class=\"cells\" transform=\"scale(%.5g %.5g)\"><rect class=\"void\" width=\"%d\" "
             "height=\"%d\"/>",
             map->cell_width, map->cell_height, map->cells_across, map->cells_down);
    for (int shade = 0; shade < SHADES; shade++) {
        nml_html(map->out, "\n<path class=\"h%d\" d=\"", shade);
        for (int row = 0; row < map->cells_down; row++) {
            for (int column = 0; column < map->cells_across; column++) {
                const int start = column;

                while (column < map->cells_across &&
                       shade_of(map, cell_at(map, row, column)) == shade) {
                    column++;
                }
                if (column > start) {
                    nml_html(map->out, "M%d %dH%dv1H%d", start, row, column, start);
                }
            }
        }
        nml_html(map->out, "\"/>");
    }
    nml_html(map->out, "</g>\n");
}

static struct nml_phrase ids_phrase(const struct axis *axis, int from, int count)
{
    struct nml_idset ids = {0};
    struct nml_phrase list;

    for (int i = from; i < NML_MIN(from + count, axis->count); i++) {
        nml_idset_add(&ids, axis->ids[i]);
    }
    list = nml_idset_phrase(&ids);
    return strlen(list.text) > WIDEST_ID_LIST
               ? nml_phrase_of("%.*s...", WIDEST_ID_LIST - 3, list.text)
               : list;
}

/* Of a square of cells; empty if they all are. */
static struct nml_phrase tip_of(const struct map *map, int top, int left, int side)
{
    double least = NAN;
    double most = NAN;

    if (side * map->bin == 1) {
        const struct nml_point *point = cell_at(map, top, left)->last;

        return point ? nml_point_tip(map->measurement, point) : (struct nml_phrase){{0}};
    }
    for (int row = top; row < NML_MIN(top + side, map->cells_down); row++) {
        for (int column = left; column < NML_MIN(left + side, map->cells_across); column++) {
            const struct cell *cell = cell_at(map, row, column);

            least = cell->count ? fmin(least, cell->sum / cell->count) : least;
            most = cell->count ? fmax(most, cell->sum / cell->count) : most;
        }
    }
    return isnan(least)
               ? (struct nml_phrase){{0}}
               : nml_phrase_of(TR("%s to %s: %s %s"),
                               ids_phrase(&map->rows, top * map->bin, side * map->bin).text,
                               ids_phrase(&map->columns, left * map->bin, side * map->bin).text,
                               nml_range_phrase(least, most).text, map->measurement->unit);
}

static void put_tips(const struct map *map)
{
    const int side =
        (NML_MAX(map->cells_across, map->cells_down) + MOST_TIPS_ACROSS - 1) / MOST_TIPS_ACROSS;

    for (int row = 0; row < map->cells_down; row += side) {
        for (int column = 0; column < map->cells_across; column += side) {
            const struct nml_phrase tip = tip_of(map, row, column, side);

            if (tip.text[0]) {
                nml_html(map->out,
                         "<rect class=\"spot\" x=\"%.4g\" y=\"%.4g\" width=\"%.3g\" "
                         "height=\"%.3g\"><title>%s</title></rect>",
                         column * map->cell_width, row * map->cell_height, side * map->cell_width,
                         side * map->cell_height, tip.text);
            }
        }
        nml_html(map->out, "\n");
    }
}

static void put_figures(const struct map *map, const struct nml_idset *memoryless)
{
    for (int row = 0; row < map->cells_down; row++) {
        for (int column = 0; column < map->cells_across; column++) {
            const struct cell *cell = cell_at(map, row, column);
            const char *ink = shade_of(map, cell) >= FIRST_DARK_SHADE ? "on-dark" : "on-light";
            const char *gap = nml_idset_has(memoryless, map->columns.ids[column]) ? "·" : "";

            nml_html(map->out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s%s</text>",
                     cell->count ? ink : "", (column + 0.5) * map->cell_width,
                     (row + 0.5) * map->cell_height + 4,
                     cell->last ? nml_figure_phrase(cell->last->value).text : gap,
                     cell->last && !nml_point_is_reliable(cell->last) ? nml_point_mark(cell->last)
                                                                      : "");
        }
    }
    for (int i = 1; i < NML_MAX(map->cells_across, map->cells_down); i++) {
        nml_html(
            map->out, "<path class=\"seam\" d=\"M0 %.1fH%.1fM%.1f 0V%.1f\"/>",
            NML_MIN(i, map->cells_down) * map->cell_height, map->cells_across * map->cell_width,
            NML_MIN(i, map->cells_across) * map->cell_width, map->cells_down * map->cell_height);
    }
}

static void put_corners(const struct map *map)
{
    nml_html(map->out, "<path class=\"corner\" d=\"");
    for (int row = 0; row < map->cells_down; row++) {
        for (int column = 0; column < map->cells_across; column++) {
            const struct nml_point *point = cell_at(map, row, column)->last;

            if (point && !isnan(nml_range_top(point))) {
                nml_html(map->out, "M%.1f %.1fh8l-8 8z", column * map->cell_width + 1,
                         row * map->cell_height + 1);
            }
        }
    }
    nml_html(map->out, "\"/>");
}

static void put_labels(const struct map *map)
{
    const int most = map->cells_across > MOST_LABELS ? MOST_LABELS / 2 : MOST_LABELS;
    int step = 1;

    while (NML_MAX(map->cells_across, map->cells_down) > step * most) {
        step *= 2;
    }
    for (int i = 0; i < map->columns.count; i += step * map->bin) {
        nml_html(map->out, "<text x=\"%.1f\" y=\"-7\">%d</text>",
                 ((double)i / map->bin + 0.5) * map->cell_width, map->columns.ids[i]);
    }
    for (int i = 0; i < map->rows.count; i += step * map->bin) {
        nml_html(map->out, "<text class=\"end\" x=\"-7\" y=\"%.1f\">%d</text>",
                 ((double)i / map->bin + 0.5) * map->cell_height + 4, map->rows.ids[i]);
    }
}

static void put_legend(const struct map *map, double centre, double top)
{
    const struct nml_scale *scale = &map->scale;
    const double values[] = {scale->low,
                             scale->logarithmic ? sqrt(scale->low * scale->high)
                                                : (scale->low + scale->high) / 2,
                             scale->high};
    const double left = centre - SHADES * LEGEND_STEP / 2.0;

    for (int shade = 0; shade < SHADES; shade++) {
        nml_html(map->out, "<rect class=\"h%d\" x=\"%.1f\" y=\"%.1f\" width=\"%d\" height=\"9\"/>",
                 shade, left + shade * LEGEND_STEP, top, LEGEND_STEP);
    }
    for (int shade = 0; shade <= SHADES; shade += SHADES / 2) {
        nml_html(map->out, "<text x=\"%.1f\" y=\"%.1f\">%s</text>", left + shade * LEGEND_STEP,
                 top + 23, nml_figure_phrase(values[2 * shade / SHADES]).text);
    }
    nml_html(map->out,
             "<text class=\"end\" x=\"%.1f\" y=\"%.1f\">%s</text><text class=\"start\" x=\"%.1f\" "
             "y=\"%.1f\">%s</text>",
             left - 8, top + 9, TR("faster"), left + SHADES * LEGEND_STEP + 8, top + 9,
             TR("slower"));
}

static void draw(struct map *map, const struct nml_idset *memoryless)
{
    const int most = NML_MAX(map->cells_across, map->cells_down);
    const double width = most > 16 ? 900 : 520;
    const double room = most > MOST_LABELS ? 768 : width - 2 * MARGIN;
    const int legend_height = map->measurement->points.count > 1 ? LEGEND_HEIGHT : 0;
    double height;
    double left;
    bool has_figures;

    map->cell_width = fmin(room / most, 64);
    map->cell_height =
        map->cell_width < LEAST_PITCH_FOR_FIGURES ? map->cell_width : fmin(map->cell_width, 32);
    has_figures = map->cell_width >= LEAST_PITCH_FOR_FIGURES;
    height = map->cells_down * map->cell_height;
    left = (width - map->cells_across * map->cell_width) / 2;
    nml_html(map->out, "<svg class=\"chart\" role=\"img\" viewBox=\"%.1f -24 %.0f %.0f\">\n", -left,
             width, height + 24 + legend_height);
    put_cells(map);
    if (has_figures) {
        put_figures(map, memoryless);
        put_corners(map);
    }
    put_labels(map);
    put_tips(map);
    if (legend_height > 0) {
        put_legend(map, width / 2 - left, height + 14);
    }
    nml_html(map->out, "</svg>\n");
    nml_draw_range_strips(map->out, map->measurement);
    nml_draw_range_legend(map->out, map->measurement, has_figures);
}

/* Takes over a map whose axes are filled. */
static void finish(struct nml_text *out, struct map *map, const struct nml_measurement *measurement,
                   const struct nml_idset *memoryless)
{
    map->out = out;
    map->measurement = measurement;
    map->bin =
        (NML_MAX(map->rows.count, map->columns.count) + MOST_CELLS_ACROSS - 1) / MOST_CELLS_ACROSS;
    map->bin = NML_MAX(map->bin, 1);
    map->cells_down = (map->rows.count + map->bin - 1) / map->bin;
    map->cells_across = (map->columns.count + map->bin - 1) / map->bin;
    map->cells =
        calloc((size_t)map->cells_down * (size_t)map->cells_across + 1, sizeof(*map->cells));
    if (map->cells && choose_scale(map) == 0) {
        NML_FOR_EACH (point, measurement->points) {
            if (map->of_cpus) {
                add_to_cell(map, point->cpu_a, point->cpu_b, point);
                add_to_cell(map, point->cpu_b, point->cpu_a, point);
            } else {
                add_to_cell(map, point->cpu_node, point->memory_node, point);
            }
        }
        draw(map, memoryless);
    } else {
        out->failed = true;
    }
    free(map->cells);
    free(map);
}

void nml_draw_matrix(struct nml_text *out, const struct nml_machine *machine,
                     const struct nml_measurement *matrix)
{
    const struct nml_idset all = nml_node_ids(machine);
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    const struct nml_idset memoryless = nml_idset_minus(&all, &with_memory);
    struct map *map = calloc(1, sizeof(*map));
    struct nml_idset rows = {0};
    struct nml_idset columns = {0};

    if (!map) {
        out->failed = true;
        return;
    }
    NML_FOR_EACH (point, matrix->points) {
        nml_idset_add(&rows, point->cpu_node);
        nml_idset_add(&columns, point->memory_node);
    }
    NML_FOR_EACH_ID (node, &rows) {
        extend(&map->rows, node);
        nml_idset_add(&columns, nml_idset_has(&memoryless, node) ? node : NML_UNKNOWN);
    }
    NML_FOR_EACH_ID (node, &columns) {
        extend(&map->columns, node);
    }
    finish(out, map, matrix, &memoryless);
}

static int compare_places(const void *left, const void *right, void *places)
{
    const int cpus[] = {*(const int *)left, *(const int *)right};
    const struct nml_place *a = (struct nml_place *)places + cpus[0];
    const struct nml_place *b = (struct nml_place *)places + cpus[1];
    const int orders[] = {a->package - b->package, a->node - b->node, a->l3_group - b->l3_group,
                          a->core - b->core};

    for (size_t i = 0; i < NML_COUNT(orders); i++) {
        if (orders[i]) {
            return orders[i];
        }
    }
    return cpus[0] - cpus[1];
}

static void put_groups(struct nml_text *out, const struct nml_machine *machine,
                       const struct nml_measurement *c2c)
{
    struct nml_pair_groups groups;

    out->failed |= nml_group_pairs(machine, c2c, &groups) < 0;
    nml_html(out, "<table>\n<tr><th>%s</th><th>%s</th><th>%s</th><th>%s</th></tr>\n",
             TR("Reported as"), TR("Median"), TR("Range"), TR("Pairs"));
    for (size_t i = 0; i < groups.count; i++) {
        const struct nml_pair_group *group = &groups.items[i];

        nml_html(out, "<tr><td>%s</td><td>%s</td><td>%s</td><td>%zu</td></tr>\n", group->relation,
                 group->median.text, group->range.text, group->pairs);
    }
    nml_html(out, "</table>\n");
}

/* CPUs are ordered by the topology or, without one, by the measured clusters, so that each group
 * is a square. */
void nml_draw_c2c(struct nml_text *out, const struct nml_machine *machine,
                  const struct nml_measurement *c2c)
{
    struct map *map = calloc(1, sizeof(*map));
    struct nml_place *places = nml_places_new(machine);
    struct nml_idset cpus = {0};

    if (!map || !places) {
        out->failed = true;
        free(map);
        free(places);
        return;
    }
    NML_FOR_EACH (point, c2c->points) {
        nml_idset_add(&cpus, point->cpu_a);
        nml_idset_add(&cpus, point->cpu_b);
    }
    for (size_t i = 0; machine->l3_groups.count == 0 && i < c2c->clusters.count; i++) {
        NML_FOR_EACH_ID (cpu, &c2c->clusters.items[i].cpus) {
            places[cpu].l3_group = (int)i;
        }
    }
    NML_FOR_EACH_ID (cpu, &cpus) {
        extend(&map->columns, cpu);
    }
    qsort_r(map->columns.ids, (size_t)map->columns.count, sizeof(int), compare_places, places);
    for (int i = 0; i < map->columns.count; i++) {
        extend(&map->rows, map->columns.ids[i]);
    }
    map->columns = map->rows;
    map->of_cpus = true;
    free(places);
    finish(out, map, c2c, &(struct nml_idset){0});
    put_groups(out, machine, c2c);
}
