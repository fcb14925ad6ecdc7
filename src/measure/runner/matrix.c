#include "measure/runner/matrix.h"

#include <stdlib.h>

#include "model/host/topology.h"

struct row {
    int node;
    struct nml_idset cpus;
};

struct matrix {
    struct nml_runner *runner;
    const struct nml_matrix_experiment *experiment;
    NML_LIST(struct row) rows;
    int64_t wanted_bytes;
};

static int add_row(struct matrix *matrix, int node, const struct nml_idset *usable)
{
    struct nml_runner *runner = matrix->runner;
    const int threads = matrix->experiment->threads;
    struct row *row = NML_LIST_ADD(&matrix->rows);
    int64_t wanted_bytes;

    if (nml_check_threads(usable, node, threads, runner->error) < 0) {
        return -EINVAL;
    }
    if (!row ||
        nml_pick_cpus(runner->machine, usable, &runner->occupied, threads, &row->cpus) < 0) {
        return -ENOMEM;
    }
    row->node = node;
    wanted_bytes = nml_buffer_traffic_bytes(runner, &row->cpus, runner->request->traffic);
    matrix->wanted_bytes = NML_MAX(matrix->wanted_bytes, wanted_bytes);
    return 0;
}

static int choose_rows(struct matrix *matrix)
{
    const struct nml_runner *runner = matrix->runner;
    int rc = 0;

    NML_FOR_EACH_ID (node, &runner->scope.cpu_nodes) {
        const struct nml_idset usable =
            nml_cpus_on_node(runner->machine, &runner->scope.cpus, node);

        if (!runner->request->row_per_cpu) {
            rc = rc < 0 ? rc : add_row(matrix, node, &usable);
            continue;
        }
        NML_FOR_EACH_ID (cpu, &usable) {
            const struct nml_idset one = nml_idset_of(cpu);

            rc = rc < 0 ? rc : add_row(matrix, node, &one);
        }
    }
    return rc;
}

static int measure_cell(const struct matrix *matrix, const struct row *row, int memory_node,
                        struct nml_buffer *buffer)
{
    struct nml_runner *runner = matrix->runner;
    const struct nml_matrix_experiment *experiment = matrix->experiment;
    struct nml_point point;
    int rc = 0;

    if (buffer->mapping.size_bytes == 0) {
        rc = nml_buffer_open(runner, memory_node, matrix->wanted_bytes, buffer);
        rc = rc < 0 ? rc : experiment->prepare(experiment->state, runner, buffer);
    }
    rc = rc < 0 ? rc : experiment->measure(experiment->state, runner, buffer, &row->cpus, &point);
    if (rc < 0) {
        return rc;
    }
    point.cpu_node = row->node;
    point.cpu = runner->request->row_per_cpu ? nml_idset_first(&row->cpus) : NML_UNKNOWN;
    nml_buffer_mark(runner, buffer, &row->cpus, &point);
    /* The next cell gets fresh pages. */
    if (point.disturbed && nml_buffer_has_moved(runner, buffer)) {
        nml_buffer_close(runner, buffer);
    }
    return nml_runner_add_point(runner, &point, &row->cpus);
}

/* The local cell comes first: it matters most if time runs out, and calibration runs on it. */
static int measure_column(const struct matrix *matrix, int memory_node)
{
    struct nml_runner *runner = matrix->runner;
    const int nearest = nml_nearest_node(runner->machine, memory_node, &runner->scope.cpu_nodes);
    struct nml_buffer buffer = {0};
    size_t first = 0;
    int rc = 0;

    for (size_t i = 0; i < matrix->rows.count; i++) {
        first = matrix->rows.items[i].node == nearest ? i : first;
    }
    for (size_t i = 0; rc == 0 && i < matrix->rows.count; i++) {
        rc = measure_cell(matrix, &matrix->rows.items[(first + i) % matrix->rows.count],
                          memory_node, &buffer);
    }
    nml_buffer_close(runner, &buffer);
    return rc;
}

static int measure_columns(const struct matrix *matrix)
{
    int outcome = 0;

    NML_FOR_EACH_ID (node, &matrix->runner->scope.memory_nodes) {
        const int rc = measure_column(matrix, node);

        /* If this node is full, the others can still be measured. */
        if (rc < 0 && rc != -ENOSPC) {
            return rc;
        }
        outcome = rc < 0 ? rc : outcome;
    }
    return outcome;
}

int nml_run_matrix(struct nml_runner *runner, const struct nml_matrix_experiment *experiment)
{
    const struct nml_scope *scope = &runner->scope;
    const struct nml_idset nodes = nml_idset_or(&scope->cpu_nodes, &scope->memory_nodes);
    struct matrix matrix = {.runner = runner, .experiment = experiment};
    int rc;

    nml_runner_begin(
        runner, experiment->kind,
        nml_idset_count(runner->request->row_per_cpu ? &scope->cpus : &scope->cpu_nodes) *
            nml_idset_count(&scope->memory_nodes));
    if (nml_idset_count(&nodes) > 1) {
        runner->shortcut = "measure fewer nodes with --nodes";
    }
    rc = choose_rows(&matrix);
    if (rc == 0) {
        rc = measure_columns(&matrix);
    }
    free(matrix.rows.items);
    return nml_runner_finish(runner, rc);
}
