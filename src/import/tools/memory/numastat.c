/*
 * numastat: the kernel's counters (plain, -n), the nodes' memory (-m) and that of processes (-p).
 * Source: numastat.c of numactl. -c rounds to whole MB, -s sorts the rows, -z leaves out rows and
 * columns of zeros, and a table that is wider than the terminal goes on below with further columns.
 */
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "import/command.h"
#include "import/tools/memory/launch.h"
#include "import/tools/node_table.h"
#include "model/merge.h"

/* -n does not say what size of page it has turned into MB. The shares are right in any case. */
#define ASSUMED_PAGE_BYTES (4 * NML_KIB)
/* Beyond these, a count of pages or of MB would not fit. */
#define LARGEST_COUNT 0x1p62
#define LARGEST_MIB 0x1p42
#define MOST_IDLE_LINES 4
/* A process's label is cut to its column, which has at least this width. */
#define SHORTEST_CUT_LABEL 15

/* Rows of a node that mean something only together with others. */
struct extras {
    int64_t file_bytes;
    int64_t huge_bytes;
    int64_t free_huge_bytes;
    int cache_rows;
};

struct table {
    struct nml_node_columns columns;
    /* Of this fold and those before it. */
    struct nml_idset nodes;
    bool has_total;
    bool in_pages;
    bool of_processes;
    bool has_rows;
    /* The title has named one process; and this fold has had its last row. */
    bool of_one_process;
    bool summed;
    /* -z would have left out a row, so it has left out no node either. */
    bool shows_zeros;
    double cells[NML_MAX_NODES + 1];
    struct extras extras[NML_MAX_NODES];
};

static bool is_title(const char *line)
{
    return nml_scan(line, "Per-node process memory usage (in MB") ||
           nml_scan(line, "Per-node system memory usage (in MB") ||
           nml_scan(line, "Per-node numastat info (in MB");
}

static const char *scan_column(const char *text, int64_t *id)
{
    const char *rest = nml_scan(text, " Node %d", id);

    return rest ? rest : nml_scan(text, " node%d", id);
}

static const char *after_corner(const char *line)
{
    return nml_scan(line, "PID") ? line + strlen("PID") : line;
}

/* The last fold may have only the total. */
static bool is_header(const char *line)
{
    const char *at = after_corner(line);
    int64_t id;

    for (const char *rest; (rest = scan_column(at, &id));) {
        at = rest;
    }
    return at[0] ? strcmp(at + (*at == ' '), "Total") == 0 : at > after_corner(line);
}

static bool is_rule(const char *line)
{
    return *line == '-' && !line[strspn(line, "- ")];
}

/* The row's first word, in the case that the kernel has: -n prints "Numa_Hit". */
static struct nml_phrase counter_name(const char *line)
{
    struct nml_phrase name = nml_phrase_of("%.*s", (int)strcspn(line, " "), line);

    for (char *at = name.text; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return name;
}

static bool is_counter(const char *line)
{
    return nml_schema_field(&nml_node_counters_schema, counter_name(line).text) != NULL;
}

static bool is_process_row(const char *line)
{
    int64_t pid;

    return nml_scan(line, "%d (", &pid) && pid <= INT_MAX;
}

static bool claims(const struct nml_paste *paste)
{
    const char *row;

    if (!strchr("PNn", *paste->line) || !is_header(paste->line)) {
        return *paste->line == 'P' && is_title(paste->line);
    }
    row = nml_paste_peek(paste, 1 + is_rule(nml_paste_peek(paste, 1)));
    return is_counter(row) || nml_scan(row, "Mem") || is_process_row(row);
}

/* Returns 1 if the header begins another table. */
static int read_header(struct nml_paste *paste, struct table *table)
{
    const char *at = after_corner(paste->line);
    struct nml_text ids = {0};
    bool repeated = table->has_total;
    int64_t id;
    int rc;

    while ((at = scan_column(at, &id))) {
        repeated |= nml_idset_has(&table->nodes, (int)NML_MIN(id, NML_MAX_NODES));
        nml_text_printf(&ids, " %lld", (long long)id);
    }
    if (repeated) {
        nml_text_release(&ids);
        return 1;
    }
    nml_paste_use(paste);
    rc = nml_read_node_columns(paste, nml_text_string(&ids), &table->columns);
    table->nodes = nml_idset_or(&table->nodes, &table->columns.set);
    table->has_total = strstr(paste->line, "Total") != NULL;
    table->in_pages = *paste->line == 'n';
    table->summed = false;
    return nml_text_release(&ids) < 0 ? -ENOMEM : rc;
}

/* Reads the cells from the right, since a process's name may have spaces and numbers. Returns the
 * length of the label, or 0 if the row is too short. */
static size_t read_cells(const char *line, struct table *table)
{
    const char *end = line + strlen(line);

    for (int i = table->columns.count + table->has_total; i-- > 0;) {
        const char *space = memrchr(line, ' ', (size_t)(end - line));

        if (!space || nml_scan(space + 1, "%f", &table->cells[i]) != end ||
            table->cells[i] > (table->in_pages ? LARGEST_COUNT : LARGEST_MIB)) {
            return 0;
        }
        end = space;
    }
    return (size_t)(end - line);
}

static int64_t bytes_of(double mib)
{
    return llround(mib * (double)NML_MIB);
}

static void take_memory(const char *label, int64_t bytes, struct nml_node *node,
                        struct extras *extras)
{
    if (strcmp(label, "MemTotal") == 0) {
        node->memory_bytes = bytes <= NML_LARGEST_NODE_BYTES ? bytes : NML_UNKNOWN;
    } else if (strcmp(label, "FilePages") == 0) {
        extras->file_bytes = bytes;
    } else if (strcmp(label, "HugePages_Total") == 0) {
        extras->huge_bytes = bytes;
    } else if (strcmp(label, "HugePages_Free") == 0) {
        extras->free_huge_bytes = bytes;
    }
    extras->cache_rows += strstr(label, "ctive(file)") != NULL;
    nml_node_usage_take(&node->usage, label, bytes);
}

static void read_node_row(struct nml_paste *paste, struct table *table, const char *label)
{
    const struct nml_phrase counter = counter_name(label);

    for (int i = 0; i < table->columns.count; i++) {
        struct nml_node *node = nml_machine_node(&paste->part->machine, table->columns.ids[i]);
        const double cell = table->cells[i];

        if (!nml_node_counters_take(&node->counters, counter.text,
                                    table->in_pages ? llround(cell)
                                                    : bytes_of(cell) / ASSUMED_PAGE_BYTES) &&
            !table->in_pages) {
            take_memory(label, bytes_of(cell), node, &table->extras[node->id]);
        }
    }
    table->shows_zeros |= table->has_total && table->cells[table->columns.count] == 0 &&
                          nml_scan(label, "HugePages_");
}

/* From "5120 (infer)". */
static int find_process(struct nml_paste *paste, const char *label, struct nml_process **found)
{
    int64_t pid;
    struct nml_phrase name = nml_phrase_of("%s", nml_scan(label, "%d (", &pid));
    char *end = strrchr(name.text, ')');

    *found = NULL;
    NML_FOR_EACH (process, paste->part->processes) {
        *found = process->pid == pid ? process : *found;
    }
    if (*found) {
        return 0;
    }
    if (paste->part->processes.count == NML_MOST_PASTED_PROCESSES) {
        return nml_paste_refuse(paste, "the table has more than %d processes; name fewer",
                                NML_MOST_PASTED_PROCESSES);
    }
    if (end) {
        *end = '\0';
    }
    *found = nml_record_add(&nml_process_schema, &paste->part->processes);
    if (!*found) {
        return -ENOMEM;
    }
    (*found)->pid = (int)pid;
    return nml_string_set(&(*found)->name, name.text);
}

static int add_pages(const struct table *table, struct nml_process *process)
{
    process->pages.unknown = false;
    for (int i = 0; i < table->columns.count && process->pages.count < NML_MAX_NODES; i++) {
        if (table->cells[i] > 0 && !table->in_pages) {
            struct nml_node_pages *pages = nml_record_add(&nml_node_pages_schema, &process->pages);

            if (!pages) {
                return -ENOMEM;
            }
            pages->node = table->columns.ids[i];
            pages->bytes = NML_MIN(bytes_of(table->cells[i]), NML_LARGEST_NODE_BYTES);
        }
    }
    return 0;
}

/* As opposed to the output of the next command. */
static bool is_short_row(const char *line)
{
    const char *figures = line + strcspn(line, " :");

    return *figures && !figures[strspn(figures, "0123456789. ")] &&
           (isupper((unsigned char)*line) || is_counter(line));
}

static int read_row(struct nml_paste *paste, struct table *table)
{
    const char *line = paste->line;
    const size_t length = read_cells(line, table);
    const struct nml_phrase label = nml_phrase_of("%.*s", (int)length, line);
    const bool of_process = is_process_row(line) && !table->of_one_process;
    const bool whole =
        length > 0 && (of_process ? is_process_row(label.text) &&
                                        (line[length - 1] == ')' || length >= SHORTEST_CUT_LABEL)
                                  : length == strcspn(line, " "));
    struct nml_process *process = paste->part->processes.items;
    int rc;

    if (!whole && !of_process && !is_short_row(line)) {
        return 0;
    }
    nml_paste_use(paste);
    if (!whole) {
        return nml_paste_incomplete(paste, "the row does not have one figure for each column");
    }
    table->has_rows = true;
    if (of_process) {
        rc = find_process(paste, label.text, &process);
        return process && rc == 0 ? add_pages(table, process) : rc;
    }
    if (!process) {
        read_node_row(paste, table, label.text);
        return 0;
    }
    table->summed = strcmp(label.text, "Total") == 0;
    return table->summed && table->of_one_process ? add_pages(table, process) : 0;
}

/* grep may have left only FilePages, which includes shared memory. */
static int settle_node(const struct extras *extras, struct nml_node *node)
{
    struct nml_node_usage *usage = &node->usage;

    if (extras->cache_rows != 2) {
        usage->cache_bytes = extras->file_bytes < 0
                                 ? NML_UNKNOWN
                                 : NML_MAX(extras->file_bytes - NML_MAX(usage->shmem_bytes, 0), 0);
    }
    return extras->huge_bytes < 0 ? 0
                                  : nml_node_add_huge_pool(node, NML_UNKNOWN, extras->huge_bytes,
                                                           extras->free_huge_bytes);
}

/* Without the command that started a process, no rule can judge this, so it is only told. */
static int note_process(struct nml_paste *paste, const struct nml_process *process)
{
    const struct nml_node_pages *most = nml_fullest_node(process, NULL);

    if (!most || most->bytes == 0) {
        return 0;
    }
    return nml_paste_note(paste, "%.0f %% of the memory of process %d (%s) is on node %d",
                          100 * (double)most->bytes / (double)nml_process_bytes(process, NULL),
                          process->pid, process->name, most->node);
}

static int conclude(struct nml_paste *paste, const struct table *table)
{
    struct nml_machine *machine = &paste->part->machine;
    int rc;

    if (!table->has_rows && machine->nodes.count > 0) {
        return nml_paste_incomplete(paste, "the table has no rows");
    }
    if (table->of_processes && paste->part->processes.count == 0) {
        return nml_paste_incomplete(paste, "it names no process");
    }
    if (paste->part->processes.count > 0 &&
        (!table->has_total || (table->of_one_process && !table->summed))) {
        return nml_paste_incomplete(paste, "the table of processes has no total");
    }
    rc = table->of_one_process ? note_process(paste, paste->part->processes.items) : 0;
    machine->nodes_partial = NML_YES;
    machine->counts.nodes = table->shows_zeros ? (int)machine->nodes.count : NML_UNKNOWN;
    NML_FOR_EACH (node, machine->nodes) {
        rc = rc < 0 ? rc : settle_node(&table->extras[node->id], node);
    }
    return rc;
}

static int read_table(struct nml_paste *paste, struct table *table)
{
    int rc = 0;

    do {
        if (is_title(paste->line) || nml_prompt_of(paste->line).command) {
            break;
        }
        /* An old numastat says this for each figure that it does not know. */
        if (is_rule(paste->line) || nml_scan(paste->line, "Token ")) {
            nml_paste_use(paste);
        } else if (is_header(paste->line)) {
            rc = read_header(paste, table);
        } else if (!nml_idset_is_empty(&table->nodes) && !table->summed) {
            rc = read_row(paste, table);
        }
    } while (rc == 0 && nml_paste_next(paste) && paste->idle_lines <= MOST_IDLE_LINES);
    return NML_MIN(rc, 0);
}

static int read_numastat(struct nml_paste *paste)
{
    const char *label = nml_scan(paste->line, "Per-node process memory usage (in MBs) for PID ");
    struct table *table = calloc(1, sizeof(*table));
    struct nml_process *process = NULL;
    int rc = 0;

    if (!table) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < NML_COUNT(table->extras); i++) {
        table->extras[i] = (struct extras){NML_UNKNOWN, NML_UNKNOWN, NML_UNKNOWN, 0};
    }
    if (is_title(paste->line)) {
        nml_paste_use(paste);
        table->of_processes = nml_scan(paste->line, "Per-node process") != NULL;
        table->of_one_process = label && is_process_row(label);
        rc = table->of_one_process ? find_process(paste, label, &process) : 0;
        rc = rc < 0 || !process ? rc : nml_find_launch(paste, process);
        nml_paste_next(paste);
    }
    /* Another importer may claim the line after a title. */
    if (rc == 0 && (!nml_paste_claimant(paste) || claims(paste))) {
        rc = read_table(paste, table);
    }
    rc = rc < 0 ? rc : conclude(paste, table);
    free(table);
    return rc;
}

const struct nml_importer nml_numastat_importer = {"numastat", claims, read_numastat};
