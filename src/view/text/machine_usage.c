/* The table of what each node's memory is used for. */
#include "view/text/machine_parts.h"

#include <math.h>

#include "base/units.h"

#define MOST_ROWS 12
#define ROWS_WHEN_SHORTENED 8

enum column {
    FREE,
    CACHE,
    PROGRAMS,
    SHARED,
    HUGE_PAGES,
    SPILLED,
    COLUMN_COUNT,
};

/* Empty if it is unknown, or for huge pages if there are none. */
static struct nml_phrase cell_of(const struct nml_node *node, enum column column)
{
    const int64_t huge_bytes = nml_node_huge_bytes(node);
    const int64_t sizes[] = {
        [FREE] = node->usage.free_bytes,
        [CACHE] = node->usage.cache_bytes,
        [PROGRAMS] = node->usage.anonymous_bytes,
        [SHARED] = node->usage.shmem_bytes,
        [HUGE_PAGES] = huge_bytes > 0 ? huge_bytes : NML_UNKNOWN,
    };
    const double spilled = nml_node_spilled_share(node);

    if (column == SPILLED ? isnan(spilled) : sizes[column] < 0) {
        return (struct nml_phrase){{0}};
    }
    return column == SPILLED ? nml_phrase_of("%.0f %%", 100 * spilled)
                             : nml_size_phrase(sizes[column]);
}

/* The nodes with the least free memory come first, or else those that spill the most. */
static double urgency_of(const struct nml_node *node)
{
    return node->usage.free_bytes >= 0 && node->memory_bytes > 0
               ? 2 - (double)node->usage.free_bytes / (double)node->memory_bytes
               : fmax(nml_node_spilled_share(node), 0);
}

static struct nml_idset fullest(const struct nml_machine *machine, const struct nml_idset *nodes)
{
    struct nml_idset chosen = {0};

    for (int i = 0; i < ROWS_WHEN_SHORTENED; i++) {
        const struct nml_node *next = NULL;

        NML_FOR_EACH (node, machine->nodes) {
            if (nml_idset_has(nodes, node->id) && !nml_idset_has(&chosen, node->id) &&
                (!next || urgency_of(node) > urgency_of(next))) {
                next = node;
            }
        }
        nml_idset_add(&chosen, next ? next->id : NML_UNKNOWN);
    }
    return chosen;
}

/* Given NULL, the header. */
static void add_row(struct nml_table *table, const struct nml_node *node, const bool *shown)
{
    const char *const titles[] = {TR("Free"),   TR("Page cache"), TR("Programs"),
                                  TR("Shared"), TR("Huge pages"), TR("Spilled")};

    nml_table_add(table, NML_RIGHT, node ? NML_PLAIN : NML_BOLD,
                  node ? nml_phrase_of("%d", node->id).text : TR("Node"));
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const struct nml_phrase cell =
            node ? cell_of(node, column) : nml_phrase_of("%s", titles[column]);

        if (shown[column]) {
            nml_table_add(table, NML_RIGHT, node ? NML_PLAIN : NML_BOLD,
                          cell.text[0] ? cell.text : "-");
        }
    }
    nml_table_end_row(table);
}

void nml_view_node_usage(const struct nml_page *page, const struct nml_machine *machine)
{
    bool shown[COLUMN_COUNT] = {false};
    struct nml_idset nodes = {0};
    struct nml_table table = {0};
    bool shortened;

    NML_FOR_EACH (node, machine->nodes) {
        for (enum column column = 0; column < COLUMN_COUNT && node->memory_bytes != 0; column++) {
            if (cell_of(node, column).text[0] && (column != SPILLED || machine->nodes.count > 1)) {
                shown[column] = true;
                nml_idset_add(&nodes, node->id);
            }
        }
    }
    if (nml_idset_is_empty(&nodes)) {
        return;
    }
    shortened = nml_idset_count(&nodes) > MOST_ROWS && !page->style.verbose;
    nodes = shortened ? fullest(machine, &nodes) : nodes;
    nml_put_section_title(page, TR("Memory in use"),
                          shortened ? TR("the fullest nodes; --verbose shows all") : NULL);
    add_row(&table, NULL, shown);
    NML_FOR_EACH (node, machine->nodes) {
        if (nml_idset_has(&nodes, node->id)) {
            add_row(&table, node, shown);
        }
    }
    nml_put_table(page, &table, 2);
    if (shown[SPILLED]) {
        nml_text_puts(page->out, "  ");
        nml_put_paragraph(page, NML_FAINT, 2,
                          TR("Spilled: allocations since boot that had to go to another node."));
    }
}
