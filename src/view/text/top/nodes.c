#include "view/text/top/nodes.h"

#include <math.h>
#include <stdlib.h>

#include "view/text/blocks.h"
#include "view/text/top/window.h"

#define GAP 2

enum column {
    NODE,
    CPU,
    FREE,
    CACHE,
    MISSES,
    L3,
    COLUMNS
};

/* The first that has room for all the nodes is taken. */
static const struct form {
    const char *headers[COLUMNS];
    bool l3_as_marks;
} forms[] = {
    {{TR_LATER("Node"), "CPU%", TR_LATER("Free"), TR_LATER("Cache"), TR_LATER("Miss/s"), "L3 CPU%"},
     false},
    {{TR_LATER("Node"), "CPU%", TR_LATER("Free"), TR_LATER("Cache"), TR_LATER("Miss/s"), "L3"},
     true},
    {{"#", "CPU", TR_LATER("Free"), TR_LATER("Cache"), TR_LATER("Miss"), "L3"}, true},
};

/* The header's cells come first, then each node's. */
struct grid {
    struct nml_phrase (*cells)[COLUMNS];
    size_t widths[COLUMNS];
    size_t most_across;
};

static double mean_busy(const struct nml_load *load, const struct nml_idset *cpus)
{
    double sum = 0;
    int count = 0;

    NML_FOR_EACH (cpu, load->cpus) {
        if (nml_idset_has(cpus, cpu->cpu)) {
            sum += fmin(fmax(cpu->busy, 0), 1);
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

struct nml_phrase nml_busy_percent(const struct nml_load *load, const struct nml_idset *cpus)
{
    return nml_short_figure(100 * mean_busy(load, cpus), 1000);
}

static const char *mark_of(const struct nml_page *page, double busy)
{
    static const char *const marks[2][8] = {{"_", ".", ":", "-", "=", "+", "*", "#"},
                                            {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};

    return isnan(busy) ? "?" : marks[page->style.utf8][lround(7 * busy)];
}

static struct nml_phrase l3_cell(const struct nml_page *page, const struct nml_snapshot *snapshot,
                                 const struct nml_node *node, bool as_marks)
{
    const struct nml_sparse_set cpus = nml_sparse_set_of(&node->cpus);
    struct nml_phrase cell = {{0}};

    NML_FOR_EACH (group, snapshot->machine.l3_groups) {
        if (nml_sparse_set_meets(&cpus, &group->cpus)) {
            nml_phrase_append(
                &cell, as_marks ? "" : " ",
                as_marks
                    ? mark_of(page, mean_busy(&snapshot->load, &group->cpus))
                    : nml_phrase_of("%3s", nml_busy_percent(&snapshot->load, &group->cpus).text)
                          .text);
        }
    }
    return cell;
}

static void fill_node(const struct nml_load *load, const struct nml_node *node,
                      struct nml_phrase *cells)
{
    const struct nml_phrase none = {"-"};
    double misses = NAN;

    NML_FOR_EACH (rates, load->nodes) {
        misses = rates->node == node->id ? rates->numa_foreign_per_second : misses;
    }
    cells[NODE] = nml_phrase_of("%d", node->id);
    cells[CPU] = nml_idset_is_empty(&node->cpus) && !node->cpus.unknown
                     ? none
                     : nml_busy_percent(load, &node->cpus);
    cells[FREE] = nml_short_figure((double)node->usage.free_bytes, 1024);
    cells[CACHE] = nml_short_figure((double)node->usage.cache_bytes, 1024);
    cells[MISSES] = nml_short_figure(misses, 1000);
    if (node->memory_bytes == 0) {
        cells[FREE] = cells[CACHE] = cells[MISSES] = none;
    }
}

static void take_form(const struct nml_page *page, const struct nml_snapshot *snapshot,
                      const struct form *form, struct grid *grid)
{
    const size_t count = snapshot->machine.nodes.count;
    size_t width = GAP - 1;

    for (size_t i = 0; i < count; i++) {
        grid->cells[i + 1][L3] =
            l3_cell(page, snapshot, &snapshot->machine.nodes.items[i], form->l3_as_marks);
    }
    for (size_t column = 0; column < COLUMNS; column++) {
        const bool absent = column == L3 && snapshot->machine.l3_groups.count == 0;

        grid->cells[0][column] = nml_phrase_of("%s", absent ? "" : TR(form->headers[column]));
        grid->widths[column] = 0;
        for (size_t i = 0; i <= count; i++) {
            const size_t own = nml_string_width(grid->cells[i][column].text);

            grid->widths[column] = NML_MAX(grid->widths[column], own);
        }
        width += grid->widths[column] + 1;
    }
    grid->most_across = (page->style.width + GAP) / width;
}

static void put_cells(const struct nml_page *page, const struct grid *grid, size_t index)
{
    for (size_t column = 0; column < COLUMNS; column++) {
        const char *text = grid->cells[index][column].text;
        const size_t padding = grid->widths[column] - nml_string_width(text);

        nml_text_repeat(page->out, " ", column == L3 ? 0 : padding);
        nml_put(page, index == 0 ? NML_BOLD : column == NODE ? NML_CYAN : NML_PLAIN, text);
        nml_text_repeat(page->out, " ", column == L3 ? padding + GAP : 1);
    }
}

static void put_grid(const struct nml_page *page, const struct grid *grid, size_t count,
                     size_t most_rows)
{
    const size_t fitting = NML_MIN((count - 1) / most_rows + 1, grid->most_across);
    const size_t across = fitting > 1 ? fitting : 1;
    const size_t needed = (count - 1) / across + 1;
    const size_t rows = needed > most_rows ? most_rows - 1 : needed;

    for (size_t row = 0; rows > 0 && row <= rows; row++) {
        for (size_t index = row; index < across * rows + row && index <= count; index += rows) {
            put_cells(page, grid, row == 0 ? 0 : index);
        }
        nml_text_end_line(page->out);
    }
    if (rows < needed) {
        const size_t rest = count - rows * across;

        nml_text_printf(page->out,
                        TRN("Tab shows %zu more node.", "Tab shows %zu more nodes.", rest), rest);
        nml_text_end_line(page->out);
    }
}

void nml_view_node_loads(const struct nml_page *page, const struct nml_snapshot *snapshot,
                         size_t rows)
{
    const size_t count = snapshot->machine.nodes.count;
    struct grid grid = {.cells = calloc(count + 1, sizeof(*grid.cells))};

    page->out->failed |= !grid.cells;
    if (grid.cells && count > 0 && rows > 0) {
        for (size_t i = 0; i < count; i++) {
            fill_node(&snapshot->load, &snapshot->machine.nodes.items[i], grid.cells[i + 1]);
        }
        for (size_t i = 0; i < NML_COUNT(forms) && grid.most_across <= (count - 1) / rows; i++) {
            take_form(page, snapshot, &forms[i], &grid);
        }
        put_grid(page, &grid, count, rows);
    }
    free(grid.cells);
}

void nml_view_l3_loads(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    struct nml_entries entries = {0};

    NML_FOR_EACH (group, snapshot->machine.l3_groups) {
        struct nml_text busy = {0};

        nml_text_printf(&busy, "%3s %%", nml_busy_percent(&snapshot->load, &group->cpus).text);
        nml_entries_add(&entries, nml_idset_phrase(&group->cpus).text, &busy);
    }
    if (snapshot->machine.l3_groups.count > 0) {
        nml_put_section_title(page, TR("L3 groups"), TR("their CPUs, and how busy they are"));
    }
    nml_put_entries(page, &entries);
}
