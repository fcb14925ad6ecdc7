#include "view/text/moves.h"

#include "base/units.h"
#include "view/text/blocks.h"
#include "view/text/process.h"

#define LABEL_COLUMN 9

/* Without --verbose. */
#define MOST_THREADS_LISTED 64

/* A few pages always stay, such as those that the kernel shares with every process. */
#define NEGLIGIBLE_BYTES NML_MIB

static size_t count_with(const struct nml_moves *moves, size_t old_cpus)
{
    size_t count = 0;

    NML_FOR_EACH (move, moves->threads) {
        count += move->old_cpus == old_cpus;
    }
    return count;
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
    const struct nml_moves *moves = &report->result->moves;
    struct nml_text line = {0};

    for (size_t i = 0; i < moves->sets.count; i++) {
        const size_t count = count_with(moves, i);

        if (count > 0) {
            describe_threads(count, &moves->sets.items[i], &line);
        }
    }
    nml_put_labelled_text(page, TR("Before"), LABEL_COLUMN, &line);
    put_memory(page, &report->result->before);
}

/* With --each, every thread has a CPU of its own. */
static void put_each_thread(const struct nml_page *page, const struct nml_moves *moves)
{
    const size_t most = page->style.verbose ? SIZE_MAX : MOST_THREADS_LISTED;
    struct nml_text line = {0};
    size_t count = 0;

    NML_FOR_EACH (move, moves->threads) {
        const struct nml_idset *cpus = &moves->sets.items[move->new_cpus];

        if (nml_idset_count(cpus) == 1 && count++ < most) {
            nml_start_item(&line, TR(", "));
            nml_text_printf(&line, TR("thread %d on CPU %d"), move->thread.id,
                            nml_idset_first(cpus));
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

static bool has_migrated(const struct nml_pin_report *report)
{
    return report->request->migrate && !report->request->pin.dry_run;
}

static void put_after(const struct nml_page *page, const struct nml_pin_report *report)
{
    const struct nml_move_result *result = report->result;
    struct nml_text line = {0};

    describe_threads(result->moves.threads.count, &report->plan->instances.items->cpus, &line);
    nml_put_labelled_text(page, report->request->pin.dry_run ? TR("Would be") : TR("After"),
                          LABEL_COLUMN, &line);
    if (report->request->pin.each) {
        put_each_thread(page, &result->moves);
    }
    if (has_migrated(report)) {
        put_memory(page, result->after);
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

/* Returns whether there is any. */
static bool put_obstacles(const struct nml_page *page, const struct nml_pin_report *report)
{
    const struct nml_move_result *result = report->result;
    const bool huge = result->obstacles.huge_pages && has_migrated(report);

    if (result->obstacles.shared_pages) {
        nml_put_labelled(page, "", LABEL_COLUMN,
                         TR("Pages that several processes share move only for root, or with "
                            "CAP_SYS_NICE."));
    }
    if (huge) {
        nml_put_labelled(page, "", LABEL_COLUMN,
                         TR("Reserved huge pages need free ones in the pool of the new node."));
    }
    if (result->before.pinned_bytes > 0) {
        nml_put_labelled(page, "", LABEL_COLUMN,
                         TR("Pages that are registered with a device cannot move, so restart the "
                            "program near the device:"));
        put_restart_command(page, report->near);
    }
    return result->obstacles.shared_pages || huge || result->before.pinned_bytes > 0;
}

/* How much of its memory is, or will be, on other nodes, and why. */
static void put_remote_pages(const struct nml_page *page, const struct nml_pin_report *report)
{
    const struct nml_idset *nodes = &report->plan->instances.items->memory_nodes;
    const struct nml_move_result *result = report->result;
    const struct nml_process *now = has_migrated(report) ? result->after : &result->before;
    const int64_t remote_bytes = nml_process_bytes(now, NULL) - nml_process_bytes(now, nodes);
    const struct nml_phrase remote = nml_size_phrase(remote_bytes);

    if (remote_bytes == 0 ||
        (remote_bytes < NEGLIGIBLE_BYTES && has_migrated(report) && now->pinned_bytes <= 0)) {
        return;
    }
    if (!report->request->migrate) {
        put_note(
            page, TR("Note"),
            nml_phrase_of(TR("%s of its memory is on other nodes; only --migrate moves pages."),
                          remote.text));
    } else if (!has_migrated(report)) {
        put_note(page, TR("Pages"),
                 nml_phrase_of(TR("%s would be sent to %s, where there is room."), remote.text,
                               nml_idset_told("node", nodes).text));
        put_obstacles(page, report);
    } else {
        put_note(page, TR("Stayed"), nml_phrase_of(TR("%s is still on other nodes."), remote.text));
        if (!put_obstacles(page, report) && !result->migration_failed) {
            nml_put_labelled(
                page, "", LABEL_COLUMN,
                TR("Those pages were busy, as during I/O, or were allocated meanwhile. "
                   "A second try may move them."));
        }
    }
}

static void put_notes(const struct nml_page *page, const struct nml_pin_report *report)
{
    const struct nml_move_result *result = report->result;
    const enum nml_policy policy = result->before.memory_policy;

    put_remote_pages(page, report);
    if (!nml_idset_is_empty(&result->forbidden_nodes)) {
        put_note(page, TR("Note"),
                 nml_phrase_of(TR("Its cpuset allows no memory on %s, so no page can move there. "
                                  "Change cpuset.mems first."),
                               nml_idset_told("node", &result->forbidden_nodes).text));
    }
    if (policy && policy != NML_POLICY_LOCAL) {
        put_note(page, TR("Note"),
                 nml_phrase_of(TR("The process has its own memory policy (%s), which still decides "
                                  "where new pages go. Only a restart changes that."),
                               nml_names_get(&nml_policy_names, policy)));
    }
    if (report->request->migrate && nml_home_node(&result->before) < 0 &&
        result->before.pages.count > 0) {
        nml_put_labelled(page, TR("Note"), LABEL_COLUMN,
                         TR("Its pages were spread over several nodes, so an undo puts only the "
                            "threads back."));
    }
}

void nml_view_moves(const struct nml_page *page, const struct nml_pin_report *report)
{
    const struct nml_process *before = &report->result->before;

    nml_put(
        page, NML_BOLD,
        before->process_count > 1
            ? nml_phrase_of(TRN("Process %d (%s) and %d more process",
                                "Process %d (%s) and %d more processes", before->process_count - 1),
                            before->pid, before->name, before->process_count - 1)
                  .text
            : nml_phrase_of(TR("Process %d (%s)"), before->pid, before->name).text);
    nml_text_puts(page->out, "\n");
    put_before(page, report);
    put_after(page, report);
    nml_put_labelled(page, TR("Why"), LABEL_COLUMN, report->plan->instances.items->reason);
    put_notes(page, report);
    if (report->request->pin.dry_run) {
        nml_text_puts(page->out, TR("Nothing was changed.\n"));
    } else {
        /* Never wrapped, so that it can be pasted. */
        nml_text_printf(page->out, "%s%s\n", nml_padded(TR("Undo"), LABEL_COLUMN).text,
                        report->plan->undo);
    }
}

static void put_restored(const struct nml_page *page, size_t count)
{
    nml_text_printf(page->out,
                    TRN("%zu thread has its old CPUs again.\n",
                        "%zu threads have their old CPUs again.\n", count),
                    count);
}

void nml_view_undone(const struct nml_page *page, const struct nml_moves *moves,
                     const struct nml_undone *undone)
{
    if (undone->threads == 0) {
        nml_text_puts(page->out, TR("The threads that were moved have all ended.\n"));
        return;
    }
    put_restored(page, undone->threads);
    if (undone->pages) {
        nml_text_printf(page->out, TR("The pages were sent back to node %d.\n"), moves->home_node);
    }
}

void nml_view_unoptimized(const struct nml_page *page, const struct nml_undone *undone)
{
    if (undone->threads > 0) {
        put_restored(page, undone->threads);
    } else if (undone->yielded_threads == 0) {
        nml_text_puts(page->out, TR("There is nothing to undo: no thread is placed by this user's "
                                    "optimize.\n"));
    }
    if (undone->yielded_threads > 0) {
        nml_text_printf(
            page->out,
            TRN("%zu thread has been pinned by someone else since, and is left so.\n",
                "%zu threads have been pinned by someone else since, and are left so.\n",
                undone->yielded_threads),
            undone->yielded_threads);
    }
    if (undone->pages) {
        nml_text_puts(page->out, TR("The pages were sent back.\n"));
    }
}
