/* Core-to-core latency: by what the pairs are said to share, as a heat map, and as clusters. */
#include "view/text/measurements/pictures.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"
#include "model/host/topology.h"

#define MOST_MAP_ROWS 36
#define SHADES 5

static const char *const relation_names[] = {
    [NML_SMT_SIBLINGS] = TR_LATER("SMT siblings"), [NML_SAME_L3] = TR_LATER("same L3"),
    [NML_SAME_NODE] = TR_LATER("same node"),       [NML_SAME_SOCKET] = TR_LATER("same socket"),
    [NML_OTHER_SOCKET] = TR_LATER("other socket"), [NML_UNRELATED] = TR_LATER("unknown"),
};

static void add_relation(struct nml_table *table, const struct nml_measurement *c2c,
                         const struct nml_place *places, enum nml_relation relation, double *values)
{
    const char *mark = " ";
    double least = INFINITY;
    double most = 0;
    size_t count = 0;

    NML_FOR_EACH (point, c2c->points) {
        if (nml_relation_of(&places[point->cpu_a], &places[point->cpu_b]) == relation) {
            const bool moved = point->unsteady == NML_YES;

            values[count++] = point->value;
            least = fmin(least, moved ? point->low : point->value);
            most = fmax(most, moved ? point->high : point->value);
            mark = nml_point_is_reliable(point) ? mark : nml_point_mark(point);
        }
    }
    if (count > 0) {
        nml_table_end_row(table);
        nml_table_add(table, NML_LEFT, NML_PLAIN, TR(relation_names[relation]));
        nml_table_add(
            table, NML_RIGHT, NML_PLAIN,
            nml_phrase_of("%s%s", nml_figure_phrase(nml_summarize(values, count).median).text, mark)
                .text);
        nml_table_add(table, NML_RIGHT, NML_PLAIN, nml_range_phrase(least, most).text);
        nml_table_add(table, NML_RIGHT, NML_PLAIN, nml_phrase_of("%zu", count).text);
    }
}

static void put_relations(const struct nml_page *page, const struct nml_measurement *c2c,
                          const struct nml_place *places)
{
    double *values = calloc(c2c->points.count, sizeof(*values));
    struct nml_table table = {.failed = !values};

    nml_table_add(&table, NML_LEFT, NML_BOLD, TR("Claimed"));
    nml_table_add(&table, NML_RIGHT, NML_BOLD, TR("Median "));
    nml_table_add(&table, NML_RIGHT, NML_BOLD, TR("Range"));
    nml_table_add(&table, NML_RIGHT, NML_BOLD, TR("Pairs"));
    for (unsigned relation = 0; values && relation < NML_COUNT(relation_names); relation++) {
        add_relation(&table, c2c, places, relation, values);
    }
    nml_put_table(page, &table, 2);
    free(values);
}

/* Where there are more CPUs than rows, neighbours share a row, and a cell shows their mean. */
struct heat_map {
    int rows;
    int cpus_per_row;
    int row_of[NML_MAX_CPUS];
    int first_cpu[MOST_MAP_ROWS];
    double sums[MOST_MAP_ROWS][MOST_MAP_ROWS];
    int counts[MOST_MAP_ROWS][MOST_MAP_ROWS];
    double least;
    double most;
};

static void seat(struct heat_map *map, const struct nml_idset *wanted, struct nml_idset *left,
                 int *seated)
{
    const struct nml_idset cpus = nml_idset_and(wanted, left);

    NML_FOR_EACH_ID (cpu, &cpus) {
        map->row_of[cpu] = *seated / map->cpus_per_row;
        if ((*seated)++ % map->cpus_per_row == 0) {
            map->first_cpu[map->rows++] = cpu;
        }
    }
    *left = nml_idset_minus(left, &cpus);
}

/* Cluster by cluster, so that each shows as a block on the diagonal. */
static void arrange(struct heat_map *map, const struct nml_measurement *c2c, size_t width)
{
    const int most_rows = (int)NML_MIN((width - 8) / 2, MOST_MAP_ROWS);
    struct nml_idset left = {0};
    struct nml_idset all;
    int seated = 0;

    NML_FOR_EACH (point, c2c->points) {
        nml_idset_add(&left, point->cpu_a);
        nml_idset_add(&left, point->cpu_b);
    }
    all = left;
    map->cpus_per_row = NML_MAX((nml_idset_count(&all) + most_rows - 1) / most_rows, 1);
    NML_FOR_EACH (cluster, c2c->clusters) {
        seat(map, &cluster->cpus, &left, &seated);
    }
    seat(map, &all, &left, &seated);
    NML_FOR_EACH (point, c2c->points) {
        const int a = NML_MAX(map->row_of[point->cpu_a], map->row_of[point->cpu_b]);
        const int b = NML_MIN(map->row_of[point->cpu_a], map->row_of[point->cpu_b]);

        map->sums[a][b] += point->disturbed ? 0 : point->value;
        map->counts[a][b] += !point->disturbed;
    }
}

static double cell_of(const struct heat_map *map, int a, int b)
{
    const int row = NML_MAX(a, b);
    const int column = NML_MIN(a, b);

    return map->counts[row][column] ? map->sums[row][column] / map->counts[row][column]
                                    : (double)NAN;
}

static const char *shade(const struct nml_page *page, int level)
{
    static const char *const shades[][SHADES] = {{"..", "--", "++", "xx", "##"},
                                                 {"··", "░░", "▒▒", "▓▓", "██"}};

    return shades[page->style.utf8][level];
}

static void put_heat_map(const struct nml_page *page, struct heat_map *map)
{
    double step;

    map->least = INFINITY;
    for (int cell = 0; cell < map->rows * map->rows; cell++) {
        map->least = fmin(map->least, cell_of(map, cell / map->rows, cell % map->rows));
        map->most = fmax(map->most, cell_of(map, cell / map->rows, cell % map->rows));
    }
    if (isinf(map->least)) {
        return;
    }
    /* At least a factor of two, or a flat machine's noise would look like structure. */
    step = (fmax(map->most, 2 * map->least) - map->least) / SHADES;
    nml_text_puts(page->out, "\n");
    for (int a = 0; a < map->rows; a++) {
        nml_text_printf(page->out, "%6d ", map->first_cpu[a]);
        for (int b = 0; b < map->rows; b++) {
            const double ns = cell_of(map, a, b);

            nml_text_puts(page->out,
                          isnan(ns) ? "  "
                                    : shade(page, (int)fmin((ns - map->least) / step, SHADES - 1)));
        }
        nml_text_end_line(page->out);
    }
    nml_text_puts(page->out, TR("  from"));
    for (int level = 0; level < SHADES; level++) {
        nml_text_printf(page->out, "  %s %s", shade(page, level),
                        nml_figure_phrase(map->least + level * step).text);
    }
    nml_text_printf(
        page->out, " ns%s\n",
        map->cpus_per_row > 1 ? nml_phrase_of(TR("; %d CPUs a row"), map->cpus_per_row).text : "");
}

static void put_clusters(const struct nml_page *page, const struct nml_measurement *c2c)
{
    struct nml_text line = {0};

    NML_FOR_EACH (cluster, c2c->clusters) {
        nml_text_puts(&line, line.length ? "  " : "");
        nml_idset_write(&cluster->cpus, &line);
    }
    nml_put_labelled(page, TR("  Clusters by the figures:"), 0,
                     line.length ? nml_text_string(&line) : TR("none"));
    page->out->failed |= nml_text_release(&line) < 0;
}

void nml_view_c2c(const struct nml_page *page, const struct nml_machine *machine,
                  const struct nml_measurement *c2c)
{
    struct nml_place *places = nml_places_new(machine);
    struct heat_map *map = calloc(1, sizeof(*map));

    if (places && map) {
        put_relations(page, c2c, places);
        if (!page->style.brief) {
            arrange(map, c2c, page->style.width);
            put_heat_map(page, map);
        }
        if (c2c->points.count > 1 && !c2c->clusters.unknown) {
            put_clusters(page, c2c);
        }
    } else {
        page->out->failed = true;
    }
    free(places);
    free(map);
}
