#include "view/text/process.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "model/host/topology.h"
#include "view/text/machine_parts.h"

#define LABEL_COLUMN 9
#define MOST_NAMES 3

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
                                        const struct nml_process *process)
{
    return nml_idset_includes(&process->allowed_cpus, &machine->cpus)
               ? nml_phrase_of(TR("all"))
               : nml_cpus_phrase(&process->allowed_cpus);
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

static void put_each_thread(const struct nml_page *page, const struct nml_process *process)
{
    struct nml_table table = {0};

    add_row(&table, NML_BOLD, (const char *[]){TR("Thread"), "CPU", TR("Busy"), TR("Name")},
            ">>><");
    NML_FOR_EACH (thread, process->threads) {
        add_row(&table, NML_PLAIN,
                (const char *[]){nml_phrase_of("%d", thread->id).text,
                                 nml_phrase_of("%d", thread->cpu).text,
                                 busy_phrase(thread->busy).text, thread->name ? thread->name : ""},
                ">>><");
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
}

static void describe_threads(const struct nml_machine *machine, const struct nml_process *process,
                             struct nml_text *line)
{
    const struct nml_idset *allowed = &process->allowed_cpus;
    struct nml_text list = {0};

    nml_text_printf(line, "%d%s", process->thread_count, TR("; "));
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

static void describe_memory(const struct nml_process *process, struct nml_text *line)
{
    const char *policy = nml_names_get(&nml_policy_names, process->memory_policy);

    nml_describe_pages(process, line);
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

    nml_put(page, NML_BOLD, nml_phrase_of(TR("Process %d (%s)"), process->pid, process->name).text);
    nml_text_puts(page->out, "\n");
    describe_threads(machine, process, &line);
    nml_put_labelled_text(page, TR("Threads"), LABEL_COLUMN, &line);
    describe_memory(process, &line);
    nml_put_labelled_text(page, TR("Memory"), LABEL_COLUMN, &line);
    describe_devices(process, &line);
    nml_put_labelled_text(page, TR("Devices"), LABEL_COLUMN, &line);
    put_threads(page, machine, process);
    if (page->style.verbose) {
        put_each_thread(page, process);
    }
}

/* "1.2 GiB, 97 % on node 0" */
static struct nml_phrase memory_phrase(const struct nml_process *process)
{
    const int64_t total_bytes = nml_process_bytes(process, NULL);
    const struct nml_node_pages *most = nml_fullest_node(process, NULL);

    return most && total_bytes > 0
               ? nml_phrase_of(TR("%s, %.0f %% on node %d"), nml_size_phrase(total_bytes).text,
                               100 * (double)most->bytes / (double)total_bytes, most->node)
               : nml_phrase_of("-");
}

void nml_view_processes(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    static const char alignments[] = "><>><<><<";
    const struct nml_machine *machine = &snapshot->machine;
    struct nml_table table = {0};

    add_row(&table, NML_BOLD,
            (const char *[]){"PID", TR("Name"), TR("Busy"), TR("Threads"), TR("Affinity"),
                             TR("Nodes"), "L3s", TR("Memory"), TR("Devices")},
            alignments);
    NML_FOR_EACH (process, snapshot->processes) {
        int count;
        const struct nml_idset cpus = nml_process_cpus(process, false, &count);
        const struct nml_idset nodes = nml_nodes_of_cpus(machine, &cpus);
        struct names devices = {0};

        NML_FOR_EACH (use, process->devices) {
            add_name(&devices, use->name);
        }
        add_row(&table, NML_PLAIN,
                (const char *[]){nml_phrase_of("%d", process->pid).text, process->name,
                                 busy_phrase(process->busy_cpus).text,
                                 nml_phrase_of("%d", process->thread_count).text,
                                 allowed_phrase(machine, process).text,
                                 nml_idset_phrase(&nodes).text,
                                 nml_phrase_of("%d", nml_count_l3_groups(machine, &cpus)).text,
                                 memory_phrase(process).text, names_phrase(&devices, " ").text},
                alignments);
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
}
