/* Core-to-core latency: by what the pairs of CPUs share, and as a heat map. */
#include "view/text/measurements/pictures.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "view/notes/notes.h"

#define MOST_MAP_ROWS 36
#define SHADES 5

static void put_groups(const struct nml_page *page, const struct nml_machine *machine,
                       const struct nml_measurement *c2c)
{
    struct nml_pair_groups groups;
    struct nml_table table = {.failed = nml_group_pairs(machine, c2c, &groups) < 0};

    nml_table_add(&table, NML_LEFT, NML_BOLD, TR("Reported as"));
    nml_table_add(&table, NML_RIGHT, NML_BOLD, nml_phrase_of("%s ", TR("Median")).text);
    nml_table_add(&table, NML_RIGHT, NML_BOLD, TR("Range"));
    nml_table_add(&table, NML_RIGHT, NML_BOLD, TR("Pairs"));
    for (size_t i = 0; i < groups.count; i++) {
        const struct nml_pair_group *group = &groups.items[i];

        nml_table_end_row(&table);
        nml_table_add(&table, NML_LEFT, NML_PLAIN, group->relation);
        nml_table_add(&table, NML_RIGHT, NML_PLAIN, group->median.text);
        nml_table_add(&table, NML_RIGHT, NML_PLAIN, group->range.text);
        nml_table_add(&table, NML_RIGHT, NML_PLAIN, nml_phrase_of("%zu", group->pairs).text);
    }
    nml_put_table(page, &table, 2);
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

static void assign_rows(struct heat_map *map, const struct nml_idset *wanted,
                        struct nml_idset *left, int *assigned)
{
    const struct nml_idset cpus = nml_idset_and(wanted, left);

    NML_FOR_EACH_ID (cpu, &cpus) {
        map->row_of[cpu] = *assigned / map->cpus_per_row;
        if ((*assigned)++ % map->cpus_per_row == 0) {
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
    int assigned = 0;

    NML_FOR_EACH (point, c2c->points) {
        nml_idset_add(&left, point->cpu_a);
        nml_idset_add(&left, point->cpu_b);
    }
    all = left;
    map->cpus_per_row = NML_MAX((nml_idset_count(&all) + most_rows - 1) / most_rows, 1);
    NML_FOR_EACH (cluster, c2c->clusters) {
        assign_rows(map, &cluster->cpus, &left, &assigned);
    }
    assign_rows(map, &all, &left, &assigned);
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
    nml_text_printf(page->out, "  %s", TR("Scale in ns:"));
    for (int level = 0; level < SHADES; level++) {
        nml_text_printf(page->out, "  %s %s+", shade(page, level),
                        nml_figure_phrase(map->least + level * step).text);
    }
    if (map->cpus_per_row > 1) {
        nml_text_printf(page->out,
                        TRN(" (%d CPU per row)", " (%d CPUs per row)", map->cpus_per_row),
                        map->cpus_per_row);
    }
    nml_text_end_line(page->out);
}

void nml_view_c2c(const struct nml_page *page, const struct nml_machine *machine,
                  const struct nml_measurement *c2c)
{
    struct heat_map *map = calloc(1, sizeof(*map));

    put_groups(page, machine, c2c);
    if (map && !page->style.brief) {
        arrange(map, c2c, page->style.width);
        put_heat_map(page, map);
    }
    page->out->failed |= !map;
    free(map);
}
