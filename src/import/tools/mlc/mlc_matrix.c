/* MLC's tables of nodes: latency, bandwidth, and cache-to-cache transfers. */
#include "import/tools/mlc/mlc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/tools/node_table.h"
#include "model/host/topology.h"

/* Memory latency is always below 2,000 ns, and local bandwidth above 2,000 MB/s. */
#define LARGEST_LATENCY 2000

struct matrix {
    struct nml_node_columns columns;
    struct nml_idset rows;
    /* The columns that have a figure; the others are all dashes. */
    struct nml_idset filled;
    NML_LIST(struct nml_point) cells;
    double largest;
    double least_local;
    bool abridged;
    /* With -a, each row is a CPU. */
    bool by_cpu;
};

const char *nml_mlc_matrix_header(const struct nml_paste *paste)
{
    const char *ids = nml_scan(paste->line, "Numa node");

    ids = nml_scan(ids, " Numa node") ? nml_scan(ids, " Numa node") : ids;
    ids = ids ? ids : nml_scan(paste->line, "Writer Numa Node");
    ids = ids || !nml_scan(paste->previous, "Numa node") ? ids : nml_scan(paste->line, "CPU");
    if (!ids &&
        (nml_scan(paste->previous, "Memory node") || nml_scan(paste->previous, "Reader Socket"))) {
        ids = nml_scan(paste->line, "Socket") ? nml_scan(paste->line, "Socket")
                                              : nml_scan(paste->line, "Writer Socket");
    }
    return nml_is_number_row(ids) ? ids : NULL;
}

bool nml_mlc_has_other_nodes(const struct nml_paste *paste)
{
    const struct nml_machine *machine = &paste->part->machine;
    /* The tables of cache-to-cache latency leave out nodes without CPUs. */
    const char *ids = nml_scan(paste->line, "Writer") ? NULL : nml_mlc_matrix_header(paste);
    int count = 0;
    int64_t id;

    if (!ids || machine->counts.nodes < 0) {
        return false;
    }
    for (; (ids = nml_scan(ids, " %d", &id)); count++) {
        if (!nml_node_by_id(machine, (int)NML_MIN(id, NML_MAX_NODES))) {
            return true;
        }
    }
    return count != machine->counts.nodes;
}

/* The cells of a row that is still to come, or NULL. */
static const char *row_cells(const struct matrix *matrix, const char *line, int *node)
{
    int64_t id = 0;
    double cell;
    const char *cells = nml_scan(line, "%d", &id);

    *node = (int)NML_MIN(id, NML_MAX_CPUS);
    return nml_ends_word(cells) &&
                   (matrix->by_cpu ? id < NML_MAX_CPUS && *cells
                                   : nml_idset_has(&matrix->columns.set, *node)) &&
                   !nml_idset_has(&matrix->rows, *node) &&
                   (!*cells || nml_scan(cells, " -") || nml_scan(cells, " %f", &cell))
               ? cells
               : NULL;
}

static int read_row(struct nml_paste *paste, struct matrix *matrix, int node, const char *cells)
{
    int count = 0;

    nml_idset_add(&matrix->rows, node);
    for (; count < matrix->columns.count; count++) {
        struct nml_point point = nml_point_of(0);

        if (nml_ends_word(nml_scan(cells, " -"))) {
            cells = nml_scan(cells, " -");
            continue;
        }
        cells = nml_scan_figure(cells, &point.value);
        if (!cells) {
            break;
        }
        point.cpu_node = node;
        point.memory_node = matrix->columns.ids[count];
        nml_idset_add(&matrix->filled, point.memory_node);
        matrix->largest = fmax(matrix->largest, point.value);
        if (point.memory_node == node) {
            matrix->least_local = fmin(matrix->least_local, point.value);
        }
        if (matrix->cells.count == NML_MOST_POINTS) {
            return nml_paste_refuse(
                paste, "the table has more than %zu figures, the most that numalens reads",
                NML_MOST_POINTS);
        }
        if (!NML_LIST_ADD(&matrix->cells)) {
            return -ENOMEM;
        }
        matrix->cells.items[matrix->cells.count - 1] = point;
    }
    return nml_check_row_length(paste, &matrix->columns, count, cells);
}

static int read_rows(struct nml_paste *paste, struct matrix *matrix)
{
    int rc = 0;

    while (rc == 0 && (matrix->by_cpu || nml_idset_count(&matrix->rows) < matrix->columns.count)) {
        const char *line = nml_paste_peek(paste, 1);
        int node;
        const char *cells = row_cells(matrix, line, &node);

        if (!cells && !nml_is_ellipsis(line) && !nml_scan(line, "***")) {
            break;
        }
        nml_paste_next(paste);
        nml_paste_use(paste);
        matrix->abridged |= nml_is_ellipsis(line);
        rc = cells ? read_row(paste, matrix, node, cells) : 0;
    }
    return rc == 0 && nml_idset_is_empty(&matrix->rows)
               ? nml_paste_incomplete(paste, "the table has no rows")
               : rc;
}

/* A node with a row has CPUs; without one, that is unknown. A column of dashes means no memory. */
static int describe_nodes(struct nml_paste *paste, const struct matrix *matrix)
{
    struct nml_machine *machine = &paste->part->machine;
    const struct nml_idset rowless = nml_idset_minus(&matrix->columns.set, &matrix->rows);

    machine->counts.nodes = matrix->columns.count;
    NML_FOR_EACH (node, machine->nodes) {
        if (!matrix->by_cpu && nml_idset_has(&matrix->rows, node->id)) {
            node->has_cpus = NML_YES;
        }
        if (!nml_idset_has(&matrix->filled, node->id)) {
            node->memory_bytes = 0;
        }
    }
    return matrix->by_cpu || nml_idset_is_empty(&rowless)
               ? 0
               : nml_paste_note(paste,
                                NML_PLURAL("the table has no row for %s: that node has no CPUs, or "
                                           "the table is incomplete",
                                           "the table has no rows for %s: those nodes have no "
                                           "CPUs, or the table is incomplete",
                                           nml_idset_count(&rowless)),
                                nml_idset_named("node", &rowless).text);
}

static int add_cells(struct nml_paste *paste, const struct nml_mlc_context *context,
                     const struct matrix *matrix, enum nml_measurement_kind kind)
{
    struct nml_measurement *measurement =
        nml_mlc_measurement(paste, context, kind, kind == NML_CACHE_TRANSFER);
    int rc = measurement ? 0 : -ENOMEM;

    for (size_t i = 0; rc == 0 && i < matrix->cells.count; i++) {
        struct nml_point point = matrix->cells.items[i];

        if (kind == NML_CACHE_TRANSFER) {
            point.transfer = context->transfer;
            point.writer_node = point.cpu_node;
            point.cpu_node = point.memory_node;
            point.memory_node = NML_UNKNOWN;
        } else if (kind == NML_BANDWIDTH_MATRIX) {
            point.value /= NML_MLC_MB_PER_GB;
        } else {
            point.size_bytes = context->buffer_bytes;
        }
        measurement->incomplete |= matrix->abridged;
        rc = nml_paste_add_point(paste, measurement, &point);
    }
    return rc;
}

/* A column is one piece of memory, read from each CPU. */
static int add_columns(struct nml_paste *paste, const struct nml_mlc_context *context,
                       const struct matrix *matrix)
{
    int rc = 0;

    NML_FOR_EACH_ID (node, &matrix->filled) {
        struct nml_measurement *column =
            nml_mlc_measurement(paste, context, NML_LATENCY_BY_CPU, false);

        rc = column ? rc : -ENOMEM;
        for (size_t i = 0; rc == 0 && i < matrix->cells.count; i++) {
            struct nml_point point = matrix->cells.items[i];

            point.cpu = point.cpu_node;
            point.cpu_node = NML_UNKNOWN;
            point.size_bytes = context->buffer_bytes;
            rc = point.memory_node == node ? nml_paste_add_point(paste, column, &point) : 0;
        }
    }
    return rc;
}

static int add_matrix(struct nml_paste *paste, const struct nml_mlc_context *context,
                      const struct matrix *matrix)
{
    enum nml_measurement_kind kind = context->kind;
    const int rc = describe_nodes(paste, matrix);

    if (rc < 0 || matrix->by_cpu) {
        return rc < 0 ? rc : add_columns(paste, context, matrix);
    }
    if (kind != NML_LATENCY_MATRIX && kind != NML_BANDWIDTH_MATRIX) {
        if (matrix->largest >= LARGEST_LATENCY && matrix->least_local < LARGEST_LATENCY) {
            return nml_paste_refuse(paste, "cannot tell whether the table is in ns or MB/s; paste "
                                           "it with its 'Measuring ...' title");
        }
        kind = matrix->largest < LARGEST_LATENCY ? NML_LATENCY_MATRIX : NML_BANDWIDTH_MATRIX;
    }
    return add_cells(paste, context, matrix, kind);
}

int nml_mlc_read_matrix(struct nml_paste *paste, const struct nml_mlc_context *context)
{
    const bool transfers = nml_scan(paste->line, "Writer");
    struct matrix matrix = {.least_local = INFINITY, .by_cpu = nml_scan(paste->line, "CPU")};
    int rc = nml_read_node_columns(paste, nml_mlc_matrix_header(paste), &matrix.columns);

    paste->part->machine.nodes_partial = NML_YES;
    rc = rc < 0 ? rc : read_rows(paste, &matrix);
    if (rc == 0 && !transfers) {
        rc = add_matrix(paste, context, &matrix);
    } else if (rc == 0) {
        rc = context->transfer
                 ? add_cells(paste, context, &matrix, NML_CACHE_TRANSFER)
                 : nml_paste_note(paste, "the table of cache-to-cache latencies is ignored because "
                                         "its 'Remote Socket ...' title is missing");
    }
    free(matrix.cells.items);
    return rc;
}
