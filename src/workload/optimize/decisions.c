#include "workload/optimize/decisions.h"

#include <stdlib.h>

#include "base/error.h"

/* Shares of the threads of two groups that both have. It takes more to move than to stay. */
#define ALIKE_TO_MOVE 0.75
#define ALIKE_TO_STAY 0.5
#define FIRST_BACK_OFF_LOOKS 2

int nml_copy_groups(const struct nml_sharing *sharing, const bool *chosen,
                    struct nml_thread_groups *groups)
{
    int rc = 0;

    nml_release_groups(groups);
    for (size_t i = 0; rc == 0 && i < sharing->groups.count; i++) {
        if (!chosen || chosen[i]) {
            struct nml_ids *copy = NML_LIST_ADD(groups);

            rc = copy ? 0 : -ENOMEM;
            NML_FOR_EACH (id, sharing->groups.items[i].threads) {
                rc = rc < 0 ? rc : nml_ids_add(copy, *id);
            }
        }
    }
    return rc;
}

void nml_release_groups(struct nml_thread_groups *groups)
{
    NML_FOR_EACH (group, *groups) {
        free(group->items);
    }
    free(groups->items);
    *groups = (struct nml_thread_groups){0};
}

static double likeness(const struct nml_ids *a, const struct nml_ids *b)
{
    size_t both = 0;

    NML_FOR_EACH (id, *a) {
        both += nml_ids_have(b, *id);
    }
    return (double)both / (double)(a->count + b->count - both);
}

static double best_likeness(const struct nml_thread_groups *groups, const struct nml_ids *group)
{
    double best = 0;

    NML_FOR_EACH (other, *groups) {
        best = NML_MAX(best, likeness(other, group));
    }
    return best;
}

bool nml_is_outdated(struct nml_decision *decision, const struct nml_sharing *sharing)
{
    bool missed = false;

    NML_FOR_EACH (group, decision->groups) {
        bool found = false;

        NML_FOR_EACH (now, sharing->groups) {
            found |= likeness(group, &now->threads) > ALIKE_TO_STAY;
        }
        missed |= !found;
    }
    decision->misses = missed ? decision->misses + 1 : 0;
    decision->looks_left -= decision->looks_left > 0;
    /* A wait is sat out, or groups that come and go would be tried again and again. */
    return decision->misses >= 2 && (decision->back_off_looks == 0 || decision->looks_left == 0);
}

bool nml_is_undecided(const struct nml_decisions *decisions, const struct nml_ids *group)
{
    NML_FOR_EACH (decision, decisions->list) {
        if (decision->looks_left > 0 && best_likeness(&decision->groups, group) > 0) {
            return false;
        }
    }
    return true;
}

bool nml_is_agreed(const struct nml_decisions *decisions, const struct nml_ids *group)
{
    return best_likeness(&decisions->seen, group) >= ALIKE_TO_MOVE;
}

static bool overlap(const struct nml_thread_groups *a, const struct nml_thread_groups *b)
{
    NML_FOR_EACH (group, *a) {
        if (best_likeness(b, group) > 0) {
            return true;
        }
    }
    return false;
}

struct nml_decision *nml_add_decision(struct nml_decisions *decisions,
                                      const struct nml_sharing *sharing, const bool *chosen,
                                      struct nml_moves *moves)
{
    struct nml_decision fresh = {.back_off_looks = FIRST_BACK_OFF_LOOKS};

    if (nml_copy_groups(sharing, chosen, &fresh.groups) < 0 || !NML_LIST_ADD(&decisions->list)) {
        nml_release_groups(&fresh.groups);
        return NULL;
    }
    for (size_t i = decisions->list.count - 1; i > 0; i--) {
        const struct nml_decision *old = &decisions->list.items[i - 1];

        if (old->looks_left == 0 && overlap(&old->groups, &fresh.groups)) {
            fresh.back_off_looks =
                NML_MIN(NML_MAX(fresh.back_off_looks, 2 * old->back_off_looks), NML_MOST_LOOKS);
            nml_drop_decision(decisions, i - 1);
        }
    }
    fresh.moves = *moves;
    *moves = (struct nml_moves){0};
    fresh.back_off_looks = fresh.moves.path ? 0 : fresh.back_off_looks;
    fresh.looks_left = fresh.moves.path ? NML_MOST_LOOKS : fresh.back_off_looks;
    decisions->list.items[decisions->list.count - 1] = fresh;
    return &decisions->list.items[decisions->list.count - 1];
}

void nml_drop_decision(struct nml_decisions *decisions, size_t index)
{
    nml_release_groups(&decisions->list.items[index].groups);
    nml_moves_release(&decisions->list.items[index].moves);
    decisions->list.count--;
    for (size_t i = index; i < decisions->list.count; i++) {
        decisions->list.items[i] = decisions->list.items[i + 1];
    }
}
