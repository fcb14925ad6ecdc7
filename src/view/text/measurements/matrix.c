#include "view/text/measurements/pictures.h"

#include "base/units.h"
#include "model/host/topology.h"

#define CELL_WIDTH 7

static void add_cell(const struct nml_page *page, struct nml_table *table,
                     const struct nml_point *point, bool memoryless)
{
    if (point) {
        const enum nml_ink ink = point->cpu_node == point->memory_node ? NML_BOLD : NML_PLAIN;

        nml_table_add(
            table, NML_RIGHT, nml_point_is_reliable(point) ? ink : NML_YELLOW,
            nml_phrase_of("%s%s", nml_figure_phrase(point->value).text, nml_point_mark(point))
                .text);
    } else {
        nml_table_add(table, NML_RIGHT, NML_FAINT,
                      nml_phrase_of("%s ", memoryless ? nml_dot(page) : "-").text);
    }
}

static void put_block(const struct nml_page *page, const struct nml_measurement *matrix,
                      const struct nml_idset *rows, const struct nml_idset *columns,
                      const struct nml_idset *memoryless)
{
    struct nml_table table = {0};

    nml_table_add(&table, NML_RIGHT, NML_PLAIN, "  ");
    NML_FOR_EACH_ID (column, columns) {
        nml_table_add(&table, NML_RIGHT, NML_FAINT, nml_phrase_of("%4d ", column).text);
    }
    NML_FOR_EACH_ID (row, rows) {
        nml_table_end_row(&table);
        nml_table_add(&table, NML_RIGHT, NML_FAINT, nml_phrase_of("%d", row).text);
        NML_FOR_EACH_ID (column, columns) {
            add_cell(page, &table, nml_measurement_cell(matrix, row, column),
                     nml_idset_has(memoryless, column));
        }
    }
    nml_put_table(page, &table, 1);
}

void nml_view_matrix(const struct nml_page *page, const struct nml_machine *machine,
                     const struct nml_measurement *matrix)
{
    const struct nml_idset all = nml_node_ids(machine);
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    const struct nml_idset memoryless = nml_idset_minus(&all, &with_memory);
    const int columns_per_block = NML_MAX((int)(page->style.width / CELL_WIDTH) - 1, 1);
    struct nml_idset rows = {0};
    struct nml_idset columns = {0};
    struct nml_idset block = {0};

    NML_FOR_EACH (point, matrix->points) {
        nml_idset_add(&rows, point->cpu_node);
        nml_idset_add(&columns, point->memory_node);
        /* A row's own empty column keeps the diagonal straight, and shows what is missing. */
        if (nml_idset_has(&memoryless, point->cpu_node)) {
            nml_idset_add(&columns, point->cpu_node);
        }
    }
    NML_FOR_EACH_ID (column, &columns) {
        const bool last = nml_idset_next(&columns, column) < 0;

        nml_idset_add(&block, column);
        if (last || nml_idset_count(&block) == columns_per_block) {
            put_block(page, matrix, &rows, &block, &memoryless);
            nml_text_puts(page->out, last ? "" : "\n");
            block = (struct nml_idset){0};
        }
    }
}
