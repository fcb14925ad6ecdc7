#include "view/text/top/services.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "view/text/blocks.h"
#include "view/text/top/window.h"

/* From this width on, the table has process ids and the ids of findings. */
#define WIDE_COLUMNS 110
/* What the other columns take at most, in a narrow table and in a wide one. */
#define NARROW_REST 61
#define WIDE_REST 90
#define LEAST_NAME_COLUMNS 10
#define NODES_COLUMNS 8
/* The nodes that are listed are the fewest that have this share. */
#define MOST_OF_IT 0.9
/* Idle threads decide only if no thread is busy. */
#define LEAST_WEIGHT 1e-6

static int compare_rows(const void *left, const void *right)
{
    const struct nml_service_row *a = left;
    const struct nml_service_row *b = right;

    return a->sort_key != b->sort_key ? (a->sort_key < b->sort_key) - (a->sort_key > b->sort_key)
                                      : (a->service > b->service) - (a->service < b->service);
}

static double memory_bytes(const struct nml_process *service)
{
    return service->pages.unknown ? NAN : (double)nml_process_bytes(service, NULL);
}

bool nml_finding_is_about(const struct nml_finding *finding, const struct nml_process *service)
{
    return strcmp(finding->subject, nml_phrase_of("pid:%d", service->pid).text) == 0;
}

struct nml_service_row *nml_service_rows_new(const struct nml_snapshot *snapshot,
                                             enum nml_top_order order)
{
    struct nml_service_row *rows = calloc(snapshot->services.count + 1, sizeof(*rows));

    for (size_t i = 0; rows && i < snapshot->services.count; i++) {
        const struct nml_process *service = &snapshot->services.items[i];
        struct nml_service_row *row = &rows[i];

        row->service = service;
        /* The sums do not say which of its processes uses which pages. */
        row->remote_share = nml_acts_as_one(&snapshot->machine, service)
                                ? nml_remote_share(&snapshot->machine, service)
                                : NAN;
        NML_FOR_EACH (finding, snapshot->findings) {
            if (!row->finding && nml_finding_is_about(finding, service)) {
                row->finding = finding;
            }
        }
        /* Unknown comes last. */
        row->sort_key =
            fmax((const double[]){service->busy_cpus, memory_bytes(service), row->remote_share,
                                  row->finding ? row->finding->severity : 0}[order],
                 -1);
    }
    if (rows) {
        qsort(rows, snapshot->services.count, sizeof(*rows), compare_rows);
    }
    return rows;
}

/* "0,4", "0-3", or "9 nodes" where the list is too long. It spoils the amounts. */
static struct nml_phrase main_nodes(const struct nml_machine *machine, double *amounts)
{
    struct nml_idset nodes = {0};
    double total = 0;

    for (size_t i = 0; i < machine->nodes.count; i++) {
        total += amounts[i];
    }
    for (double taken = 0; taken < MOST_OF_IT * total;) {
        size_t most = 0;

        for (size_t i = 0; i < machine->nodes.count; i++) {
            most = amounts[i] > amounts[most] ? i : most;
        }
        nml_idset_add(&nodes, machine->nodes.items[most].id);
        taken += amounts[most];
        amounts[most] = 0;
    }
    if (total == 0) {
        return nml_phrase_of("?");
    }
    return nml_string_width(nml_idset_phrase(&nodes).text) <= NODES_COLUMNS
               ? nml_idset_phrase(&nodes)
               : nml_phrase_of(TRN("%d node", "%d nodes", nml_idset_count(&nodes)),
                               nml_idset_count(&nodes));
}

static struct nml_phrase thread_nodes(const struct nml_machine *machine,
                                      const struct nml_process *service)
{
    double amounts[NML_MAX_NODES] = {0};

    for (size_t i = 0; i < machine->nodes.count; i++) {
        NML_FOR_EACH (thread, service->threads) {
            if (nml_idset_has(&machine->nodes.items[i].cpus, thread->cpu)) {
                amounts[i] += fmin(fmax(thread->busy, LEAST_WEIGHT), 1);
            }
        }
    }
    return main_nodes(machine, amounts);
}

static struct nml_phrase page_nodes(const struct nml_machine *machine,
                                    const struct nml_process *service)
{
    double amounts[NML_MAX_NODES] = {0};

    for (size_t i = 0; i < machine->nodes.count; i++) {
        NML_FOR_EACH (pages, service->pages) {
            amounts[i] +=
                pages->node == machine->nodes.items[i].id ? (double)NML_MAX(pages->bytes, 0) : 0;
        }
    }
    return main_nodes(machine, amounts);
}

static struct nml_phrase whole_phrase(double value, const char *unit)
{
    return value >= 0 ? nml_phrase_of("%.0f%s", value, unit) : nml_phrase_of("?");
}

struct nml_phrase nml_age_phrase(double seconds)
{
    return seconds >= 6000  ? whole_phrase(seconds / 3600, "h")
           : seconds >= 100 ? whole_phrase(seconds / 60, "m")
                            : whole_phrase(seconds, "s");
}

/* The second cell, the pid, is only for a wide table. */
static void add_cells(struct nml_table *table, bool wide, enum nml_ink ink,
                      const char *const *cells)
{
    static const char alignments[] = "<>><><>>";

    for (size_t i = 0; alignments[i]; i++) {
        if (wide || i != 1) {
            nml_table_add(table, alignments[i] == '>' ? NML_RIGHT : NML_LEFT, ink, cells[i]);
        }
    }
}

static void add_finding(struct nml_table *table, bool wide, const struct nml_service_row *row)
{
    if (row->finding) {
        nml_table_add(table, NML_LEFT, nml_severity_ink(row->finding->severity),
                      nml_phrase_of("%s %s", nml_severity_tag(row->finding->severity),
                                    wide ? row->finding->id : "")
                          .text);
    } else {
        const struct nml_process *service = row->service;
        const bool judged = !isnan(row->remote_share) && !isnan(service->threads.items->busy);

        nml_table_add(table, NML_LEFT, NML_PLAIN, judged ? "-" : "?");
    }
}

void nml_view_service_rows(const struct nml_page *page, const struct nml_machine *machine,
                           const struct nml_service_row *rows, size_t count,
                           const struct nml_service_row *selected)
{
    const bool wide = page->style.width >= WIDE_COLUMNS;
    const size_t rest = wide ? WIDE_REST : NARROW_REST;
    const size_t name_columns = NML_MAX(page->style.width, rest + LEAST_NAME_COLUMNS) - rest;
    struct nml_table table = {0};

    add_cells(&table, wide, NML_BOLD,
              (const char *[]){nml_phrase_of(" %s", TR("Service")).text, "PID", "CPU%",
                               TR("Runs on"), TR("Memory"), TR("Pages on"), TR("Remote"),
                               TR("Age")});
    nml_table_add(&table, NML_LEFT, NML_BOLD, TR("Finding"));
    for (const struct nml_service_row *row = rows; row < rows + count; row++) {
        const struct nml_process *service = row->service;
        const struct nml_phrase name =
            nml_cut_phrase(nml_service_label(service).text, name_columns);

        nml_table_end_row(&table);
        add_cells(
            &table, wide, row == selected ? NML_CYAN : NML_PLAIN,
            (const char *[]){nml_phrase_of("%c%s", row == selected ? '>' : ' ', name.text).text,
                             nml_phrase_of("%d", service->pid).text,
                             whole_phrase(100 * service->busy_cpus, "").text,
                             thread_nodes(machine, service).text,
                             nml_short_figure(memory_bytes(service), 1024).text,
                             page_nodes(machine, service).text,
                             whole_phrase(100 * row->remote_share, "%").text,
                             nml_age_phrase(service->pages_age_seconds).text});
        add_finding(&table, wide, row);
    }
    nml_put_table(page, &table, 1);
}
