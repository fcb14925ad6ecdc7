#include "view/text/moves.h"

#include "base/units.h"
#include "view/text/blocks.h"
#include "view/text/process.h"

#define LABEL_COLUMN 9

/* Without --verbose. */
#define MOST_THREADS_LISTED 64

static size_t count_with(const struct nml_moves *moves, size_t old_cpus)
{
    size_t count = 0;

    NML_FOR_EACH (move, moves->threads) {
        count += move->old_cpus == old_cpus;
    }
    return count;
}

void nml_write_undo(struct nml_text *out, const struct nml_moves *moves, int pid,
                    bool whole_process)
{
    const char *separator = "";
    size_t commonest = 0;

    for (size_t i = 0; i < moves->old_cpus.count; i++) {
        commonest = count_with(moves, i) > count_with(moves, commonest) ? i : commonest;
    }
    /* This also reaches threads that start later. Threads with other CPUs are set after it. */
    if (whole_process && moves->old_cpus.count > 0) {
        nml_text_puts(out, "taskset -acp ");
        nml_idset_write(&moves->old_cpus.items[commonest], out);
        nml_text_printf(out, " %d", pid);
        separator = "; ";
    }
    for (size_t i = 0; i < moves->old_cpus.count; i++) {
        if ((whole_process && i == commonest) || count_with(moves, i) == 0) {
            continue;
        }
        nml_text_printf(out, "%sfor t in", separator);
        NML_FOR_EACH (move, moves->threads) {
            if (move->old_cpus == i) {
                nml_text_printf(out, " %d", move->thread);
            }
        }
        nml_text_puts(out, "; do taskset -cp ");
        nml_idset_write(&moves->old_cpus.items[i], out);
        nml_text_puts(out, " $t; done");
        separator = "; ";
    }
}

static void describe_threads(size_t count, const struct nml_idset *cpus, struct nml_text *line)
{
    struct nml_text list = {0};

    nml_start_item(line, TR("; "));
    nml_text_printf(line,
                    nml_idset_count(cpus) == 1
                        ? TRN("%zu thread on CPU %s", "%zu threads on CPU %s", count)
                        : TRN("%zu thread on CPUs %s", "%zu threads on CPUs %s", count),
                    count, nml_whole_list(cpus, &list));
    line->failed |= nml_text_release(&list) < 0;
}

static void put_memory(const struct nml_page *page, const struct nml_process *process)
{
    struct nml_text line = {0};

    nml_text_puts(&line, TR("memory: "));
    nml_describe_pages(process, &line);
    nml_put_labelled_text(page, "", LABEL_COLUMN, &line);
}

static void put_before(const struct nml_page *page, const struct nml_pin_report *report)
{
    const struct nml_moves *moves = report->moves;
    struct nml_text line = {0};

    for (size_t i = 0; i < moves->old_cpus.count; i++) {
        const size_t count = count_with(moves, i);

        if (count > 0) {
            describe_threads(count, &moves->old_cpus.items[i], &line);
        }
    }
    nml_put_labelled_text(page, TR("Before"), LABEL_COLUMN, &line);
    put_memory(page, report->before);
}

/* With --each, every thread has a CPU of its own. */
static void put_each_thread(const struct nml_page *page, const struct nml_moves *moves)
{
    const size_t most = page->style.verbose ? SIZE_MAX : MOST_THREADS_LISTED;
    struct nml_text line = {0};
    size_t count = 0;

    NML_FOR_EACH (move, moves->threads) {
        if (move->cpu >= 0 && count++ < most) {
            nml_start_item(&line, TR(", "));
            nml_text_printf(&line, TR("thread %d on CPU %d"), move->thread, move->cpu);
        }
    }
    if (count > most) {
        nml_start_item(&line, TR(", "));
        nml_text_printf(&line,
                        TRN("and %zu more thread (--verbose lists all)",
                            "and %zu more threads (--verbose lists all)", count - most),
                        count - most);
    }
    if (count > 0) {
        nml_put_labelled_text(page, "", LABEL_COLUMN, &line);
    }
}

static void put_after(const struct nml_page *page, const struct nml_pin_report *report)
{
    struct nml_text line = {0};

    describe_threads(report->moves->threads.count, &report->instance->cpus, &line);
    nml_put_labelled_text(page, report->request->dry_run ? TR("Would be") : TR("After"),
                          LABEL_COLUMN, &line);
    put_each_thread(page, report->moves);
    if (report->after) {
        put_memory(page, report->after);
    }
}

static void put_note(const struct nml_page *page, const char *label, struct nml_phrase note)
{
    nml_put_labelled(page, label, LABEL_COLUMN, note.text);
}

static void put_restart_command(const struct nml_page *page, const char *near)
{
    struct nml_text command = {0};

    nml_text_puts(&command, "numalens run --near ");
    nml_text_add_shell_word(&command, near ? near : "DEVICE");
    nml_text_puts(&command, " -- CMD");
    nml_put_command(page, LABEL_COLUMN, nml_text_string(&command));
    page->out->failed |= nml_text_release(&command) < 0;
}

/* Why some of its memory is, or will be, on other nodes. */
static void put_notes(const struct nml_page *page, const struct nml_pin_report *report)
{
    const struct nml_process *now = report->after ? report->after : report->before;
    const int64_t remote_bytes =
        nml_process_bytes(now, NULL) - nml_process_bytes(now, &report->instance->memory_nodes);
    const struct nml_phrase remote = nml_size_phrase(remote_bytes);

    if (remote_bytes > 0 && !report->after) {
        put_note(
            page, TR("Note"),
            nml_phrase_of(TR("%s of its memory is on other nodes; only --migrate moves pages."),
                          remote.text));
    } else if (remote_bytes > 0 && now->pinned_bytes > 0) {
        put_note(
            page, TR("Stayed"),
            nml_phrase_of(TR("%s is still on other nodes. Pages that are registered with a device "
                             "cannot move, so restart the program near the device:"),
                          remote.text));
        put_restart_command(page, report->near);
    } else if (remote_bytes > 0) {
        put_note(page, TR("Stayed"),
                 nml_phrase_of(TR("%s is still on other nodes. Those pages are shared with other "
                                  "processes or in use, or the new nodes are full."),
                               remote.text));
    }
    if (now->memory_policy && now->memory_policy != NML_POLICY_LOCAL) {
        put_note(page, TR("Note"),
                 nml_phrase_of(TR("The process has its own memory policy (%s), which still decides "
                                  "where new pages go. Only a restart changes that."),
                               nml_names_get(&nml_policy_names, now->memory_policy)));
    }
}

/* The pages go back to the node that had most of them. */
static void write_page_undo(struct nml_text *out, const struct nml_pin_report *report)
{
    const struct nml_idset *nodes = &report->instance->memory_nodes;
    const struct nml_node_pages *most = nml_fullest_node(report->before, NULL);

    if (report->after && most && !nml_idset_has(nodes, most->node)) {
        nml_text_printf(out, "; migratepages %d ", report->before->pid);
        nml_idset_write(nodes, out);
        nml_text_printf(out, " %d", most->node);
    }
}

void nml_view_moves(const struct nml_page *page, const struct nml_pin_report *report)
{
    nml_put(page, NML_BOLD,
            nml_phrase_of(TR("Process %d (%s)"), report->before->pid, report->before->name).text);
    nml_text_puts(page->out, "\n");
    put_before(page, report);
    put_after(page, report);
    nml_put_labelled(page, TR("Why"), LABEL_COLUMN, report->instance->reason);
    put_notes(page, report);
    if (report->request->dry_run) {
        nml_text_puts(page->out, TR("Nothing was changed.\n"));
        return;
    }
    /* Never wrapped, so that it can be pasted. */
    nml_text_puts(page->out, nml_padded(TR("Undo"), LABEL_COLUMN).text);
    nml_write_undo(page->out, report->moves, report->before->pid, !report->request->match);
    write_page_undo(page->out, report);
    nml_text_puts(page->out, "\n");
}
