#include "view/text/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "model/host/topology.h"
#include "view/text/machine_parts.h"

#define LABEL_COLUMN 9
#define MOST_NAMES 3
#define MOST_MASKS 8

static const char *const use_words[] = {
    [NML_USE_RDMA] = "RDMA",
    [NML_USE_GPU] = "GPU",
    [NML_USE_BLOCK] = TR_LATER("raw disk"),
    [NML_USE_FILE] = TR_LATER("open files"),
    [NML_USE_SOCKET] = TR_LATER("network sockets"),
};

void nml_describe_pages(const struct nml_process *process, struct nml_text *line)
{
    NML_FOR_EACH (pages, process->pages) {
        nml_text_puts(line, pages == process->pages.items ? "" : ", ");
        nml_text_printf(line, TR("%s on node %d"), nml_size_phrase(pages->bytes).text, pages->node);
    }
    if (process->pages.count == 0) {
        nml_text_puts(
            line, process->pages.unknown
                      ? TR("unknown, because the process belongs to another user or is very large")
                      : TR("none"));
    }
}

static struct nml_phrase busy_phrase(double cpus)
{
    return isnan(cpus) ? nml_phrase_of("-") : nml_phrase_of("%.0f %%", 100 * cpus);
}

static struct nml_phrase allowed_phrase(const struct nml_machine *machine,
                                        const struct nml_idset *cpus)
{
    if (cpus->unknown) {
        return nml_phrase_of("-");
    }
    return nml_idset_includes(cpus, &machine->cpus) ? nml_phrase_of(TR("all"))
                                                    : nml_cpus_phrase(cpus);
}

static void add_row(struct nml_table *table, enum nml_ink ink, const char *const *cells,
                    const char *alignments)
{
    for (size_t i = 0; alignments[i]; i++) {
        nml_table_add(table, alignments[i] == '>' ? NML_RIGHT : NML_LEFT, ink, cells[i]);
    }
    nml_table_end_row(table);
}

/* The first few different names, and one more to show that there are others. */
struct names {
    const char *items[MOST_NAMES + 1];
    size_t count;
};

static void add_name(struct names *names, const char *name)
{
    bool is_new = name && names->count < NML_COUNT(names->items);

    for (size_t i = 0; is_new && i < names->count; i++) {
        is_new = strcmp(names->items[i], name) != 0;
    }
    if (is_new) {
        names->items[names->count++] = name;
    }
}

static struct nml_phrase names_phrase(const struct names *names, const char *separator)
{
    struct nml_phrase list = {{0}};

    for (size_t i = 0; i < names->count; i++) {
        nml_phrase_append(&list, separator, i < MOST_NAMES ? names->items[i] : "...");
    }
    return list;
}

/* The threads that last ran on any of the CPUs. The names of the busy ones come first. */
static void add_threads(struct nml_table *table, const struct nml_process *process, int node,
                        const struct nml_idset *cpus)
{
    struct names names = {0};
    double busy = 0;
    int count = 0;

    for (int idle = 0; idle <= 1; idle++) {
        NML_FOR_EACH (thread, process->threads) {
            if (!nml_idset_has(cpus, thread->cpu) || (thread->busy >= NML_BUSY_SHARE) == idle) {
                continue;
            }
            count++;
            busy += fmax(thread->busy, 0);
            add_name(&names, thread->name);
        }
    }
    if (count > 0) {
        add_row(table, NML_PLAIN,
                (const char *[]){nml_phrase_of("%d", node).text, nml_cpus_phrase(cpus).text,
                                 nml_phrase_of("%d", count).text, busy_phrase(busy).text,
                                 names_phrase(&names, ", ").text},
                "><>><");
    }
}

static void put_threads(const struct nml_page *page, const struct nml_machine *machine,
                        const struct nml_process *process)
{
    struct nml_table table = {0};

    add_row(&table, NML_BOLD,
            (const char *[]){TR("Node"), machine->l3_groups.count ? TR("L3 group") : TR("CPUs"),
                             TR("Threads"), TR("Busy"), TR("Names")},
            "><>><");
    NML_FOR_EACH (node, machine->nodes) {
        struct nml_idset rest = node->cpus;

        NML_FOR_EACH (group, machine->l3_groups) {
            const struct nml_idset cpus = nml_idset_and(&group->cpus, &rest);

            if (!nml_idset_is_empty(&cpus)) {
                add_threads(&table, process, node->id, &cpus);
                rest = nml_idset_minus(&rest, &cpus);
            }
        }
        add_threads(&table, process, node->id, &rest);
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
}

static void put_each_thread(const struct nml_page *page, const struct nml_machine *machine,
                            const struct nml_process *process)
{
    static const char alignments[] = ">>>><<";
    struct nml_table table = {0};

    add_row(&table, NML_BOLD,
            (const char *[]){TR("Thread"), "CPU", TR("Busy"), TR("Waiting"), TR("Affinity"),
                             TR("Name")},
            alignments);
    NML_FOR_EACH (thread, process->threads) {
        add_row(&table, NML_PLAIN,
                (const char *[]){nml_phrase_of("%d", thread->id).text,
                                 nml_phrase_of("%d", thread->cpu).text,
                                 busy_phrase(thread->busy).text, busy_phrase(thread->waiting).text,
                                 allowed_phrase(machine, &thread->allowed_cpus).text,
                                 thread->name ? thread->name : ""},
                alignments);
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
}

/* The threads that are pinned to less than the whole has, by their CPUs. */
static void describe_pinning(const struct nml_process *process, struct nml_text *line)
{
    const struct nml_idset *masks[MOST_MASKS];
    int counts[MOST_MASKS] = {0};
    size_t known = 0;
    int others = 0;

    NML_FOR_EACH (thread, process->threads) {
        size_t i = 0;

        if (thread->allowed_cpus.unknown ||
            nml_idset_equals(&thread->allowed_cpus, &process->allowed_cpus)) {
            continue;
        }
        while (i < known && !nml_idset_equals(masks[i], &thread->allowed_cpus)) {
            i++;
        }
        if (i == known && known < MOST_MASKS) {
            masks[known++] = &thread->allowed_cpus;
        }
        ++*(i < known ? &counts[i] : &others);
    }
    for (size_t i = 0; i < known; i++) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line,
                        TRN("%d thread is pinned to %s", "%d threads are pinned to %s", counts[i]),
                        counts[i], nml_idset_told("CPU", masks[i]).text);
    }
    if (others > 0) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line, TR("%d more to other CPUs"), others);
    }
}

static void describe_limits(const struct nml_machine *machine, const struct nml_cgroup *cgroup,
                            struct nml_text *line)
{
    const struct nml_idset with_memory = nml_nodes_with_memory(machine);

    if (!cgroup->cpus.unknown && !cgroup->memory_nodes.unknown &&
        !(nml_idset_includes(&cgroup->cpus, &machine->cpus) &&
          nml_idset_includes(&cgroup->memory_nodes, &with_memory))) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line, TR("its cpuset has %s and the memory of %s"),
                        nml_idset_told("CPU", &cgroup->cpus).text,
                        nml_idset_told("node", &cgroup->memory_nodes).text);
    }
    if (cgroup->quota_cpus > 0) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line, TR("its quota is %s of one CPU"),
                        busy_phrase(cgroup->quota_cpus).text);
    }
    if (cgroup->periods > 0 && cgroup->throttled_periods >= 0) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line, TR("it was throttled in %lld of %lld periods so far"),
                        (long long)cgroup->throttled_periods, (long long)cgroup->periods);
    }
}

static void put_if_any(const struct nml_page *page, const char *label, struct nml_text *line)
{
    if (line->length > 0 || line->failed) {
        nml_put_labelled_text(page, label, LABEL_COLUMN, line);
    }
}

static void describe_threads(const struct nml_machine *machine, const struct nml_process *process,
                             struct nml_text *line)
{
    const struct nml_idset *allowed = &process->allowed_cpus;
    struct nml_text list = {0};

    if (process->thread_count < 0) {
        nml_text_puts(line, TR("unknown"));
    } else if (process->process_count > 1) {
        nml_text_printf(line, TR("%d in %d processes"), process->thread_count,
                        process->process_count);
    } else {
        nml_text_printf(line, "%d", process->thread_count);
    }
    if (allowed->unknown) {
        return;
    }
    nml_text_puts(line, TR("; "));
    if (!isnan(process->busy_cpus)) {
        nml_text_printf(line, TR("using %s of one CPU"), busy_phrase(process->busy_cpus).text);
        nml_text_puts(line, TR("; "));
    }
    if (nml_idset_includes(allowed, &machine->cpus)) {
        nml_text_puts(line, TR("allowed on all CPUs"));
    } else {
        nml_text_printf(line,
                        TRN("allowed on CPU %s", "allowed on CPUs %s", nml_idset_count(allowed)),
                        nml_whole_list(allowed, &list));
    }
    line->failed |= nml_text_release(&list) < 0;
}

static void describe_memory(const struct nml_machine *machine, const struct nml_process *process,
                            struct nml_text *line)
{
    const struct nml_idset with_cpus = nml_nodes_with_cpus(machine);
    const int64_t beyond_bytes =
        nml_process_bytes(process, NULL) - nml_process_bytes(process, &with_cpus);
    const char *policy = nml_names_get(&nml_policy_names, process->memory_policy);

    nml_describe_pages(process, line);
    if (process->process_count > 1 && nml_shared_bytes(process) > 0) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line, TR("%s of that is shared, and counted once"),
                        nml_size_phrase(nml_shared_bytes(process)).text);
    }
    if (beyond_bytes >= NML_LEAST_REMOTE_BYTES && !nml_idset_is_empty(&with_cpus)) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line, TR("%s is on nodes without CPUs, which is taken to be intended"),
                        nml_size_phrase(beyond_bytes).text);
    }
    if (process->pages_estimated == NML_YES) {
        nml_start_item(line, TR("; "));
        nml_text_puts(line, TR("estimated from a sample"));
    }
    if (policy && process->memory_policy != NML_POLICY_LOCAL) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line, TR("its memory policy is %s"), policy);
    }
    if (process->pinned_bytes > 0) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line, TR("%s is registered with a device"),
                        nml_size_phrase(process->pinned_bytes).text);
    }
}

static void describe_devices(const struct nml_process *process, struct nml_text *line)
{
    NML_FOR_EACH (use, process->devices) {
        nml_start_item(line, TR("; "));
        nml_text_printf(line, TR("%s (%s), %s"), use->name, TR(use_words[use->kind]),
                        nml_device_nodes_phrase(&use->nodes).text);
    }
    if (process->devices.count == 0) {
        nml_text_puts(line, process->devices.unknown
                                ? TR("unknown, because the process belongs to another user")
                                : TR("none"));
    }
}

void nml_view_process(const struct nml_page *page, const struct nml_machine *machine,
                      const struct nml_process *process)
{
    struct nml_text line = {0};

    nml_put(page, NML_BOLD, nml_process_title(process).text);
    nml_text_puts(page->out, "\n");
    describe_threads(machine, process, &line);
    nml_put_labelled_text(page, TR("Threads"), LABEL_COLUMN, &line);
    describe_pinning(process, &line);
    put_if_any(page, TR("Affinity"), &line);
    describe_limits(machine, &process->cgroup, &line);
    put_if_any(page, TR("Limits"), &line);
    describe_memory(machine, process, &line);
    nml_put_labelled_text(page, TR("Memory"), LABEL_COLUMN, &line);
    /* A paste has neither threads nor devices. */
    if (process->thread_count < 0) {
        return;
    }
    describe_devices(process, &line);
    nml_put_labelled_text(page, TR("Devices"), LABEL_COLUMN, &line);
    put_threads(page, machine, process);
    if (page->style.verbose) {
        put_each_thread(page, machine, process);
    }
}

void nml_view_service_pointer(const struct nml_page *page, const struct nml_process *service)
{
    const struct nml_selector selector = nml_selector_of(service);
    struct nml_text command = {0};

    if (service->process_count < 2) {
        return;
    }
    nml_text_puts(page->out, "\n");
    nml_put_paragraph(
        page, NML_PLAIN, 0,
        nml_phrase_of(TR("It is one of the %d processes of %s. To see them together:"),
                      service->process_count, nml_service_label(service).text)
            .text);
    nml_text_puts(&command, "numalens inspect ");
    nml_selector_write(&selector, false, &command);
    nml_put_command(page, 0, nml_text_string(&command));
    page->out->failed |= nml_text_release(&command) < 0;
}

/* "1.2 GiB, 97 % on node 0" */
static struct nml_phrase memory_phrase(const struct nml_process *process)
{
    const int64_t total_bytes = nml_process_bytes(process, NULL);
    const struct nml_node_pages *most = nml_fullest_node(process, NULL);

    return most && total_bytes > 0
               ? nml_phrase_of(TR("%s, %.0f %% on node %d"),
                               nml_phrase_of("%s%s", process->pages_estimated == NML_YES ? "~" : "",
                                             nml_size_phrase(total_bytes).text)
                                   .text,
                               100 * (double)most->bytes / (double)total_bytes, most->node)
               : nml_phrase_of("-");
}

static const char list_alignments[] = "><>><<><<";

static void add_listed(struct nml_table *table, const struct nml_machine *machine,
                       const struct nml_process *process)
{
    const bool seen = process->thread_count >= 0;
    int count;
    const struct nml_idset cpus = nml_process_cpus(process, false, &count);
    const struct nml_idset nodes = nml_nodes_of_cpus(machine, &cpus);
    struct names devices = {0};

    NML_FOR_EACH (use, process->devices) {
        add_name(&devices, use->name);
    }
    add_row(
        table, NML_PLAIN,
        (const char *[]){nml_phrase_of("%d", process->pid).text, nml_service_label(process).text,
                         busy_phrase(process->busy_cpus).text,
                         seen ? nml_phrase_of("%d", process->thread_count).text : "-",
                         allowed_phrase(machine, &process->allowed_cpus).text,
                         seen ? nml_idset_phrase(&nodes).text : "-",
                         seen ? nml_phrase_of("%d", nml_count_l3_groups(machine, &cpus)).text : "-",
                         memory_phrase(process).text, names_phrase(&devices, " ").text},
        list_alignments);
}

struct row {
    const struct nml_process *process;
    size_t order;
};

static int compare_busiest_first(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    const double more = fmax(b->process->busy_cpus, 0) - fmax(a->process->busy_cpus, 0);

    return more != 0 ? (more > 0) - (more < 0) : (a->order > b->order) - (a->order < b->order);
}

void nml_view_processes(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;
    NML_LIST(struct row) rows = {0};
    struct nml_table table = {0};
    struct nml_text line = {0};
    const char *gap = "\n";

    for (size_t i = 0; nml_examined_at(snapshot, i); i++) {
        const struct nml_process *process = nml_examined_at(snapshot, i);

        if (process->neighbour != NML_YES && !nml_service_by_pid(snapshot, process->service_pid)) {
            page->out->failed |= !NML_LIST_ADD(&rows);
            if (!page->out->failed) {
                rows.items[rows.count - 1] = (struct row){process, i};
            }
        }
    }
    if (rows.count == 0 || page->out->failed) {
        free(rows.items);
        return;
    }
    NML_LIST_SORT(&rows, compare_busiest_first);
    add_row(&table, NML_BOLD,
            (const char *[]){"PID", TR("Name"), TR("Busy"), TR("Threads"), TR("Affinity"),
                             TR("Nodes"), "L3s", TR("Memory"), TR("Devices")},
            list_alignments);
    NML_FOR_EACH (row, rows) {
        add_listed(&table, machine, row->process);
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
    NML_FOR_EACH (row, rows) {
        describe_pinning(row->process, &line);
        describe_limits(machine, &row->process->cgroup, &line);
        if (line.length > 0) {
            nml_text_puts(page->out, gap);
            gap = "";
        }
        put_if_any(page, nml_phrase_of("%d", row->process->pid).text, &line);
    }
    free(rows.items);
}
