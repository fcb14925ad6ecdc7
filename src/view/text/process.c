#include "view/text/process.h"

#include <math.h>

#include "base/units.h"
#include "model/host/topology.h"
#include "view/text/machine_parts.h"

#define LABEL_COLUMN 9
#define MOST_NAMES 3

static const char unreadable[] = TR_LATER("unknown: it is another user's, or very large");

static const char *const use_words[] = {
    [NML_USE_RDMA] = "RDMA",
    [NML_USE_GPU] = "GPU",
    [NML_USE_BLOCK] = TR_LATER("raw disk"),
    [NML_USE_FILE] = TR_LATER("files"),
    [NML_USE_SOCKET] = TR_LATER("sockets"),
};

struct nml_phrase nml_pages_phrase(const struct nml_process *process)
{
    struct nml_phrase list = {{0}};

    NML_FOR_EACH (pages, process->pages) {
        nml_phrase_append(
            &list, ", ",
            nml_phrase_of(TR("%s on node %d"), nml_size_phrase(pages->bytes).text, pages->node)
                .text);
    }
    return list.text[0] ? list
                        : nml_phrase_of("%s", process->pages.unknown ? TR(unreadable) : TR("none"));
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

/* The threads that last ran on any of the CPUs. The names of the busy ones come first. */
static void add_threads(struct nml_table *table, const struct nml_process *process, int node,
                        const struct nml_idset *cpus)
{
    struct nml_phrase names = {{0}};
    double busy = 0;
    int count = 0;
    int named = 0;

    for (int idle = 0; idle <= 1; idle++) {
        NML_FOR_EACH (thread, process->threads) {
            if (!nml_idset_has(cpus, thread->cpu) || (thread->busy >= NML_BUSY_SHARE) == idle) {
                continue;
            }
            count++;
            busy += fmax(thread->busy, 0);
            if (named <= MOST_NAMES && thread->name &&
                !nml_string_has_word(names.text, ",", thread->name) &&
                !nml_string_has_word(names.text, ",", nml_phrase_of(" %s", thread->name).text)) {
                nml_phrase_append(&names, ", ", named++ < MOST_NAMES ? thread->name : "...");
            }
        }
    }
    if (count > 0) {
        add_row(table, NML_PLAIN,
                (const char *[]){nml_phrase_of("%d", node).text, nml_cpus_phrase(cpus).text,
                                 nml_phrase_of("%d", count).text, busy_phrase(busy).text,
                                 names.text},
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

static struct nml_phrase devices_phrase(const struct nml_process *process)
{
    struct nml_phrase list = {{0}};

    NML_FOR_EACH (use, process->devices) {
        nml_phrase_append(&list, "; ",
                          nml_phrase_of(TR("%s (%s), node %s"), use->name, TR(use_words[use->kind]),
                                        nml_idset_phrase(&use->nodes).text)
                              .text);
    }
    return list.text[0]
               ? list
               : nml_phrase_of("%s", process->devices.unknown ? TR("unknown: it is another user's")
                                                              : TR("none"));
}

void nml_view_process(const struct nml_page *page, const struct nml_machine *machine,
                      const struct nml_process *process)
{
    const char *policy = process->memory_policy == NML_POLICY_LOCAL
                             ? NULL
                             : nml_names_get(&nml_policy_names, process->memory_policy);

    nml_put(page, NML_BOLD, nml_phrase_of(TR("Process %d (%s)"), process->pid, process->name).text);
    nml_text_puts(page->out, "\n");
    nml_put_labelled(page, TR("Threads"), LABEL_COLUMN,
                     nml_phrase_of(TR("%d, using %s of a CPU; allowed CPUs: %s"),
                                   process->thread_count, busy_phrase(process->busy_cpus).text,
                                   allowed_phrase(machine, process).text)
                         .text);
    nml_put_labelled(page, TR("Memory"), LABEL_COLUMN,
                     nml_phrase_of("%s%s%s%s", nml_pages_phrase(process).text,
                                   policy ? TR("; policy ") : "", policy ? policy : "",
                                   process->pinned_bytes > 0
                                       ? nml_phrase_of(TR("; %s registered with a device"),
                                                       nml_size_phrase(process->pinned_bytes).text)
                                             .text
                                       : "")
                         .text);
    nml_put_labelled(page, TR("Devices"), LABEL_COLUMN, devices_phrase(process).text);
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
               ? nml_phrase_of(TR("%s, %.0f %% on %d"), nml_size_phrase(total_bytes).text,
                               100 * (double)most->bytes / (double)total_bytes, most->node)
               : nml_phrase_of("-");
}

void nml_view_processes(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    static const char alignments[] = "><>><<><<";
    const struct nml_machine *machine = &snapshot->machine;
    struct nml_table table = {0};

    add_row(&table, NML_BOLD,
            (const char *[]){"PID", TR("Name"), TR("Busy"), TR("Threads"), TR("Allowed"),
                             TR("Nodes"), "L3s", TR("Memory by node"), TR("Devices")},
            alignments);
    NML_FOR_EACH (process, snapshot->processes) {
        int count;
        const struct nml_idset cpus = nml_process_cpus(process, false, &count);
        const struct nml_idset nodes = nml_nodes_of_cpus(machine, &cpus);
        struct nml_phrase devices = {{0}};

        for (size_t i = 0; i < process->devices.count && i <= MOST_NAMES; i++) {
            nml_phrase_append(&devices, " ",
                              i < MOST_NAMES ? process->devices.items[i].name : "...");
        }
        add_row(&table, NML_PLAIN,
                (const char *[]){nml_phrase_of("%d", process->pid).text, process->name,
                                 busy_phrase(process->busy_cpus).text,
                                 nml_phrase_of("%d", process->thread_count).text,
                                 allowed_phrase(machine, process).text,
                                 nml_idset_phrase(&nodes).text,
                                 nml_phrase_of("%d", nml_count_l3_groups(machine, &cpus)).text,
                                 memory_phrase(process).text, devices.text},
                alignments);
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
}
