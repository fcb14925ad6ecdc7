/* What optimize learnt, tried and kept. */
#include <math.h>
#include <stdlib.h>

#include "view/notes/sharing.h"
#include "view/text/blocks.h"

#define LABEL_COLUMN 12
/* For each group, without --verbose. */
#define MOST_PAIRS_LISTED 6

static int compare_weights(const void *left, const void *right)
{
    const struct nml_pair *a = left;
    const struct nml_pair *b = right;

    return islessgreater(a->weight, b->weight) ? (a->weight < b->weight) - (a->weight > b->weight)
                                               : a->a - b->a;
}

static void put_evidence(const struct nml_page *page, const struct nml_sharing *sharing,
                         const struct nml_ids *threads)
{
    const size_t most = page->style.verbose ? SIZE_MAX : MOST_PAIRS_LISTED;
    NML_LIST(struct nml_pair) pairs = {0};
    struct nml_text line = {0};

    NML_FOR_EACH (pair, sharing->pairs) {
        if (nml_ids_have(threads, pair->a) && nml_ids_have(threads, pair->b)) {
            struct nml_pair *copy = NML_LIST_ADD(&pairs);

            line.failed |= !copy;
            if (copy) {
                *copy = *pair;
            }
        }
    }
    NML_LIST_SORT(&pairs, compare_weights);
    for (size_t i = 0; i < NML_MIN(pairs.count, most); i++) {
        nml_start_item(&line, TR("; "));
        nml_text_printf(&line, "%d-%d %s %.2f", pairs.items[i].a, pairs.items[i].b,
                        nml_via_label(pairs.items[i].via), pairs.items[i].weight);
    }
    if (pairs.count > most) {
        nml_start_item(&line, TR("; "));
        nml_text_printf(&line, TR("and %zu more"), pairs.count - most);
    }
    nml_put_labelled_text(page, "", LABEL_COLUMN, &line);
    free(pairs.items);
}

static void put_group(const struct nml_page *page, const struct nml_sharing *sharing, size_t index)
{
    const struct nml_ids *threads = &sharing->groups.items[index].threads;
    struct nml_text line = {0};
    double busy = 0;
    double sleeps = 0;

    NML_FOR_EACH (thread, sharing->threads) {
        if (nml_ids_have(threads, thread->id)) {
            busy += fmax(thread->busy, 0);
            sleeps += fmax(thread->sleeps_per_second, 0);
        }
    }
    nml_describe_sharers(sharing, threads, &line);
    nml_text_printf(&line, TR(": %.2f CPUs, %.0f sleeps a second"), busy, sleeps);
    nml_put_labelled_text(page, nml_phrase_of(TR("Group %zu"), index + 1).text, LABEL_COLUMN,
                          &line);
    put_evidence(page, sharing, threads);
}

static void put_others(const struct nml_page *page, const struct nml_sharing *sharing, bool pinned)
{
    struct nml_text line = {0};
    struct nml_ids ids = {0};

    NML_FOR_EACH (thread, sharing->threads) {
        if (pinned ? thread->pinned : !thread->pinned && !nml_group_of(sharing, thread->id)) {
            line.failed |= nml_ids_add(&ids, thread->id) < 0;
        }
    }
    if (ids.count > 0) {
        nml_describe_sharers(sharing, &ids, &line);
        nml_put_labelled_text(page, pinned ? TR("Pinned") : TR("Alone"), LABEL_COLUMN, &line);
    }
    free(ids.items);
}

static void put_placement(const struct nml_page *page, const struct nml_sharing *sharing,
                          const struct nml_proposal *placement, bool with_effect)
{
    nml_put_section_title(page, nml_proposal_label(placement),
                          with_effect && placement->verdict ? nml_effect_phrase(placement).text
                                                            : NULL);
    NML_FOR_EACH (part, placement->parts) {
        const struct nml_thread_group *group =
            part->threads.count > 0 ? nml_group_of(sharing, *part->threads.items) : NULL;
        struct nml_text line = {0};

        nml_text_puts(&line, nml_idset_told("CPU", &part->cpus).text);
        if (!group || group->threads.count != part->threads.count) {
            nml_text_puts(&line, TR(": "));
            nml_describe_sharers(sharing, &part->threads, &line);
        }
        nml_put_labelled_text(
            page,
            group ? nml_phrase_of(TR("Group %zu"), (size_t)(group - sharing->groups.items) + 1).text
                  : "",
            LABEL_COLUMN, &line);
    }
}

void nml_view_optimization(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    const struct nml_sharing *sharing = &snapshot->sharing;

    nml_put(page, NML_BOLD, nml_sharing_title(sharing).text);
    nml_text_puts(page->out, "\n");
    nml_put_paragraph(page, NML_FAINT, 0, nml_sharing_summary(sharing).text);
    for (size_t i = 0; i < sharing->groups.count; i++) {
        put_group(page, sharing, i);
    }
    put_others(page, sharing, false);
    put_others(page, sharing, true);
    NML_FOR_EACH (placement, snapshot->optimization.placements) {
        put_placement(page, sharing, placement, snapshot->optimization.placements.count > 1);
    }
    nml_text_puts(page->out, "\n");
    nml_put_notes(page, nml_conclude_optimization(snapshot), 0);
}
