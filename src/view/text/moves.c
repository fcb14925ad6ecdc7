#include "view/text/moves.h"

#include "base/units.h"
#include "view/text/layout.h"
#include "view/text/process.h"

#define LABEL_COLUMN 9
#define MOST_PAIRS 64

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
    /* This also reaches the threads that are born later. The exceptions follow. */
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

static void put_threads(const struct nml_page *page, const struct nml_pin_report *report)
{
    const struct nml_moves *moves = report->moves;
    struct nml_phrase before = {{0}};
    struct nml_text after = {0};
    size_t shown = 0;

    for (size_t i = 0; i < moves->old_cpus.count; i++) {
        const size_t count = count_with(moves, i);

        if (count > 0) {
            nml_phrase_append(&before, "; ",
                              nml_phrase_of(TR("%zu thread%s on CPU%s %s"), count,
                                            nml_plural((int64_t)count),
                                            nml_plural(nml_idset_count(&moves->old_cpus.items[i])),
                                            nml_idset_phrase(&moves->old_cpus.items[i]).text)
                                  .text);
        }
    }
    nml_text_printf(&after, TR("%zu thread%s on CPU%s "), moves->threads.count,
                    nml_plural((int64_t)moves->threads.count),
                    nml_plural(nml_idset_count(&report->instance->cpus)));
    nml_idset_write(&report->instance->cpus, &after);
    NML_FOR_EACH (move, moves->threads) {
        if (move->cpu >= 0 && shown++ < MOST_PAIRS) {
            nml_text_printf(&after, TR("%s%d on %d"), shown == 1 ? TR("; thread ") : ", ",
                            move->thread, move->cpu);
        }
    }
    nml_put_labelled(page, TR("Before"), LABEL_COLUMN, before.text);
    nml_put_labelled(page, "", LABEL_COLUMN,
                     nml_phrase_of(TR("memory: %s"), nml_pages_phrase(report->before).text).text);
    nml_put_labelled(page, report->request->dry_run ? TR("Would be") : TR("After"), LABEL_COLUMN,
                     nml_text_string(&after));
    page->out->failed |= nml_text_release(&after) < 0;
}

static void put_pages(const struct nml_page *page, const struct nml_pin_report *report)
{
    const struct nml_process *now = report->after ? report->after : report->before;
    const int64_t away_bytes =
        nml_process_bytes(now, NULL) - nml_process_bytes(now, &report->instance->memory_nodes);
    const struct nml_phrase away = nml_size_phrase(away_bytes);

    if (report->after) {
        nml_put_labelled(page, "", LABEL_COLUMN,
                         nml_phrase_of(TR("memory: %s"), nml_pages_phrase(now).text).text);
    }
    nml_put_labelled(page, TR("Why"), LABEL_COLUMN, report->instance->reason);
    if (away_bytes > 0 && !report->after) {
        nml_put_labelled(
            page, TR("Note"), LABEL_COLUMN,
            nml_phrase_of(TR("%s of its memory is on other nodes; only --migrate moves pages."),
                          away.text)
                .text);
    } else if (away_bytes > 0 && now->pinned_bytes > 0) {
        nml_put_labelled(
            page, TR("Stayed"), LABEL_COLUMN,
            nml_phrase_of(
                TR("%s. Pages that are registered with a device never move, so start it again: "
                   "numalens run %s -- CMD"),
                away.text,
                report->near
                    ? nml_phrase_of("--near %s", nml_string_shell_word(report->near).text).text
                    : "--near DEVICE")
                .text);
    } else if (away_bytes > 0) {
        nml_put_labelled(
            page, TR("Stayed"), LABEL_COLUMN,
            nml_phrase_of(TR("%s: shared with other processes, in use, or without room to go to."),
                          away.text)
                .text);
    }
    if (now->memory_policy && now->memory_policy != NML_POLICY_LOCAL) {
        nml_put_labelled(
            page, TR("Note"), LABEL_COLUMN,
            nml_phrase_of(
                TR("Its own policy (%s) still places its new pages; only a restart changes that."),
                nml_names_get(&nml_policy_names, now->memory_policy))
                .text);
    }
}

/* Pages go back to the node that had the most. */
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
    put_threads(page, report);
    put_pages(page, report);
    if (report->request->dry_run) {
        nml_text_puts(page->out, TR("Nothing was changed.\n"));
        return;
    }
    /* Never wrapped, so that it can be copied. */
    nml_text_puts(page->out, nml_padded(TR("Undo"), LABEL_COLUMN).text);
    nml_write_undo(page->out, report->moves, report->before->pid, !report->request->match);
    write_page_undo(page->out, report);
    nml_text_puts(page->out, "\n");
}
