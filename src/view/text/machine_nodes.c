/* The table of nodes: one row for each, with firmware's distances beside it. */
#include "view/text/machine_parts.h"

#include <string.h>

#include "base/units.h"
#include "model/host/topology.h"
#include "view/captions.h"

/* With more nodes the distances no longer fit beside the rest, and are summarised. */
#define MOST_NODES_IN_GRID 8

/* With more nodes than this, similar neighbours share a row, so that an unusual one stands out. */
#define MOST_ROWS 12

struct columns {
    bool socket;
    bool memory;
    bool cpus;
    bool l3;
    bool usable;
    bool distances;
    bool grid;
    /* The nodes to which some distance has three digits. */
    struct nml_idset wide;
};

static struct nml_idset packages_of(const struct nml_machine *machine, const struct nml_idset *cpus)
{
    const struct nml_sparse_set sparse = nml_sparse_set_of(cpus);
    struct nml_idset ids = {0};

    for (size_t i = 0; i < machine->packages.count; i++) {
        if (nml_sparse_set_meets(&sparse, &machine->packages.items[i].cpus)) {
            nml_idset_add(&ids, nml_socket_number(machine, i));
        }
    }
    return ids;
}

static struct nml_phrase describe_memory(const struct nml_node *node)
{
    if (node->memory_bytes == 0) {
        return nml_phrase_of(TR("none"));
    }
    return nml_phrase_of("%s%s%s", node->memory_kind ? node->memory_kind : "",
                         node->memory_kind ? " " : "", nml_size_phrase(node->memory_bytes).text);
}

static struct nml_phrase describe_usable(const struct nml_machine *machine,
                                         const struct nml_node *node)
{
    const struct nml_allowed *allowed = &machine->allowed;
    const int cpus = nml_idset_count(&node->cpus);
    const struct nml_idset own = nml_idset_and(&node->cpus, &allowed->cpus);
    const int usable = allowed->cpus.unknown ? cpus : nml_idset_count(&own);
    const bool memory =
        node->memory_bytes != 0 &&
        (allowed->memory_nodes.unknown || nml_idset_has(&allowed->memory_nodes, node->id));

    if (usable == cpus && (memory || node->memory_bytes == 0)) {
        return nml_phrase_of(TR("all"));
    }
    if (usable == 0) {
        return nml_phrase_of("%s", memory ? TR("memory only") : TR("no"));
    }
    return nml_phrase_of(memory ? TRN("%d CPU and memory", "%d CPUs and memory", usable)
                                : TRN("%d CPU, no memory", "%d CPUs, no memory", usable),
                         usable);
}

/* The smallest of a node's distances that is above floor, and the nodes at that distance. */
static int64_t next_class(const struct nml_node *node, int64_t floor, struct nml_idset *members)
{
    int64_t least = INT64_MAX;

    NML_FOR_EACH (distance, node->distances) {
        if (distance->node == node->id || distance->value <= floor || distance->value > least) {
            continue;
        }
        if (distance->value < least) {
            *members = (struct nml_idset){0};
        }
        least = distance->value;
        nml_idset_add(members, distance->node);
    }
    return least;
}

/* "50 to node 1; 65-79 to others" */
static struct nml_phrase describe_distances(const struct nml_node *node)
{
    struct nml_idset nearest = {0};
    struct nml_idset others;
    const int64_t least = next_class(node, NML_UNKNOWN, &nearest);
    const int64_t second = next_class(node, least, &others);
    int64_t most = second;

    if (least == INT64_MAX) {
        return nml_phrase_of(TR("unknown"));
    }
    if (second == INT64_MAX) {
        return nml_phrase_of(TR("%d to all others"), (int)least);
    }
    NML_FOR_EACH (distance, node->distances) {
        most = NML_MAX(most, distance->value);
    }
    return nml_phrase_of(TR("%d to %s; %s to others"), (int)least,
                         nml_idset_told("node", &nearest).text,
                         (most > second ? nml_phrase_of("%d-%d", (int)second, (int)most)
                                        : nml_phrase_of("%d", (int)second))
                             .text);
}

static struct columns choose_columns(const struct nml_page *page, const struct nml_machine *machine)
{
    const struct nml_allowed *allowed = &machine->allowed;
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);
    struct columns columns = {
        .socket = machine->packages.count > 0,
        .l3 = machine->l3_groups.count > 0,
        .usable = (!allowed->cpus.unknown && !nml_idset_includes(&allowed->cpus, &machine->cpus)) ||
                  (!allowed->memory_nodes.unknown &&
                   !nml_idset_includes(&allowed->memory_nodes, &with_memory)),
        .grid = machine->nodes.count <= MOST_NODES_IN_GRID || page->style.verbose,
    };

    NML_FOR_EACH (node, machine->nodes) {
        columns.memory |= node->memory_bytes >= 0;
        columns.cpus |= !node->cpus.unknown;
        columns.distances |= node->distances.count > 1;
        NML_FOR_EACH (distance, node->distances) {
            if (distance->value > 99) {
                nml_idset_add(&columns.wide, distance->node);
            }
        }
    }
    return columns;
}

static void add_distances(struct nml_table *table, const struct nml_machine *machine,
                          const struct nml_node *node, const struct nml_idset *wide)
{
    struct nml_text row = {0};

    NML_FOR_EACH (other, machine->nodes) {
        const int64_t distance = node ? nml_node_distance(node, other->id) : other->id;
        const int width = other->id > 99 || nml_idset_has(wide, other->id) ? 3 : 2;

        if (distance < 0) {
            nml_text_printf(&row, "%s%*s", row.length ? " " : "", width, "?");
        } else {
            nml_text_printf(&row, "%s%*d", row.length ? " " : "", width, (int)distance);
        }
    }
    nml_table_add(table, NML_LEFT, node ? NML_PLAIN : NML_BOLD, nml_text_string(&row));
    table->failed |= nml_text_release(&row) < 0;
}

static void add_header(struct nml_table *table, const struct nml_machine *machine,
                       struct columns columns)
{
    if (columns.distances && columns.grid) {
        for (int i = 0;
             i <= columns.socket + columns.memory + columns.cpus + columns.l3 + columns.usable;
             i++) {
            nml_table_add(table, NML_LEFT, NML_PLAIN, "");
        }
        nml_table_add(table, NML_LEFT, NML_BOLD, TR("Distance to node"));
        nml_table_end_row(table);
    }
    nml_table_add(table, NML_RIGHT, NML_BOLD, TR("Node"));
    if (columns.socket) {
        nml_table_add(table, NML_RIGHT, NML_BOLD, TR("Socket"));
    }
    if (columns.memory) {
        nml_table_add(table, NML_RIGHT, NML_BOLD, TR("Memory"));
    }
    if (columns.cpus) {
        nml_table_add(table, NML_LEFT, NML_BOLD, TR("CPUs"));
    }
    if (columns.l3) {
        nml_table_add(table, NML_LEFT, NML_BOLD, "L3");
    }
    if (columns.usable) {
        nml_table_add(table, NML_LEFT, NML_BOLD, TR("Usable"));
    }
    if (columns.distances && columns.grid) {
        add_distances(table, machine, NULL, &columns.wide);
    } else if (columns.distances) {
        nml_table_add(table, NML_LEFT, NML_BOLD, TR("Distance"));
    }
    nml_table_end_row(table);
}

/* The range of firmware's distances from these nodes to any other. */
static struct nml_phrase describe_distance_range(const struct nml_node *first, size_t count)
{
    int64_t least = INT64_MAX;
    int64_t most = 0;

    for (const struct nml_node *node = first; node < first + count; node++) {
        NML_FOR_EACH (distance, node->distances) {
            least = distance->node == node->id ? least : NML_MIN(least, distance->value);
            most = NML_MAX(most, distance->value);
        }
    }
    return least > most ? nml_phrase_of(TR("unknown"))
                        : nml_phrase_of(TR("%d-%d to others"), (int)least, (int)most);
}

/* One row for count similar nodes, from node on. */
static void add_row(struct nml_table *table, const struct nml_machine *machine,
                    const struct nml_node *node, size_t count, struct columns columns)
{
    const bool lacks_memory = node->memory_bytes == 0 && nml_node_has_cpus(node);
    const struct nml_phrase memory = describe_memory(node);
    struct nml_idset ids = {0};
    struct nml_idset cpus;
    struct nml_idset packages;

    for (size_t i = 0; i < count; i++) {
        nml_idset_add(&ids, node[i].id);
    }
    cpus = count > 1 && !node->cpus.unknown ? nml_cpus_of_nodes(machine, &ids) : node->cpus;
    packages = packages_of(machine, &cpus);
    nml_table_add(table, NML_RIGHT, NML_PLAIN, nml_idset_phrase(&ids).text);
    if (columns.socket) {
        nml_table_add(table, NML_RIGHT, NML_PLAIN,
                      nml_idset_is_empty(&packages) ? "-" : nml_idset_phrase(&packages).text);
    }
    if (columns.memory) {
        nml_table_add(table, NML_RIGHT, lacks_memory ? NML_RED : NML_PLAIN,
                      count > 1 && node->memory_bytes > 0
                          ? nml_phrase_of(TR("%s each"), memory.text).text
                          : memory.text);
    }
    if (columns.cpus) {
        nml_table_add(table, NML_LEFT, NML_PLAIN, nml_cpus_phrase(&cpus).text);
    }
    if (columns.l3) {
        nml_table_add(table, NML_LEFT, NML_PLAIN, nml_l3_phrase(machine, &cpus).text);
    }
    if (columns.usable) {
        nml_table_add(table, NML_LEFT, NML_PLAIN, describe_usable(machine, node).text);
    }
    if (columns.distances && columns.grid) {
        add_distances(table, machine, node, &columns.wide);
    } else if (columns.distances) {
        nml_table_add(
            table, NML_LEFT, NML_PLAIN,
            (count > 1 ? describe_distance_range(node, count) : describe_distances(node)).text);
    }
    nml_table_end_row(table);
}

/* Equal for nodes that can share a row. */
static struct nml_phrase shape_of(const struct nml_machine *machine, const struct nml_node *node)
{
    return nml_phrase_of("%d|%s|%s|%s",
                         node->cpus.unknown ? NML_UNKNOWN : nml_idset_count(&node->cpus),
                         describe_memory(node).text, nml_l3_phrase(machine, &node->cpus).text,
                         describe_usable(machine, node).text);
}

void nml_view_nodes(const struct nml_page *page, const struct nml_machine *machine)
{
    const struct columns columns = choose_columns(page, machine);
    const struct nml_node *nodes = machine->nodes.items;
    const size_t total = machine->nodes.count;
    const bool fold = total > MOST_ROWS && !page->style.verbose;
    struct nml_table table = {0};

    /* MLC's matrices give only the nodes' numbers. */
    if (!columns.memory && !columns.cpus && !columns.distances) {
        return;
    }
    add_header(&table, machine, columns);
    for (size_t first = 0, count; first < total; first += count) {
        const struct nml_phrase shape =
            fold ? shape_of(machine, &nodes[first]) : (struct nml_phrase){{0}};

        count = 1;
        while (fold && first + count < total &&
               strcmp(shape_of(machine, &nodes[first + count]).text, shape.text) == 0) {
            count++;
        }
        add_row(&table, machine, &nodes[first], count, columns);
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
    if (fold) {
        nml_text_puts(page->out, "  ");
        nml_put_paragraph(
            page, NML_FAINT, 2,
            TR("Similar nodes share a row; --verbose shows each node and all distances."));
    }
}
