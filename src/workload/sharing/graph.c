#include "workload/sharing/graph.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

/* A pointer counts if anything changed within so many bytes of it. */
#define NEAR_BYTES UINT64_C(256)
/* Memory that a collector has reused changes once or twice, behind a pointer that is long dead. */
#define LEAST_CHANGES 3
/* Shares are multiplied by these. A weight is the root of a share. */
#define UNWRITTEN_WORTH 0.005F
#define UNREADABLE_WORTH 0.5F
#define CROWD_WORTH 0.5F
/* A thread that works far less than another may only be reading its figures. */
#define MOST_IMBALANCE 10

/* Fewer holders than this are no crowd, even if they are the whole program. */
#define LEAST_CROWD 3
/* A thread with a pair of this weight has found its partner. */
#define PARTNER_WEIGHT 0.3
#define LEAST_SAVED_WEIGHT 0.05

/* One object that two threads have. The first has the lower index. */
struct tie {
    uint32_t threads[2];
    float shares[2];
    enum nml_via via;
};

struct graph {
    const struct nml_evidence *evidence;
    const struct nml_windows *windows;
    NML_LIST(struct tie) ties;
    /* The objects that a crowd is known to use. */
    NML_LIST(uint64_t) crowded;
    /* Each thread's heaviest pair. */
    double *best;
    bool failed;
};

static void add_tie(struct graph *graph, const struct nml_clue *a, const struct nml_clue *b,
                    float worth)
{
    const struct nml_clue *low = a->thread < b->thread ? a : b;
    const struct nml_clue *high = a->thread < b->thread ? b : a;
    struct tie *tie = a->thread != b->thread ? NML_LIST_ADD(&graph->ties) : NULL;

    if (tie) {
        *tie = (struct tie){{low->thread, high->thread},
                            {worth * low->share, worth * high->share},
                            NML_MAX(a->via, b->via)};
    }
    graph->failed |= !tie && a->thread != b->thread;
}

static bool is_sure(const struct nml_clue *clue)
{
    return clue->tripped || clue->via >= NML_VIA_FUTEX;
}

static bool is_written(const struct graph *graph, uint64_t object)
{
    const struct nml_window *window = nml_window_of(graph->windows, object);

    for (size_t i = nml_word_of(object); window && i < NEAR_BYTES / sizeof(uint32_t); i++) {
        if (window->words[i].rises + window->words[i].falls >= LEAST_CHANGES) {
            return true;
        }
    }
    return false;
}

static float worth_of(const struct graph *graph, const struct nml_clue *a, const struct nml_clue *b)
{
    const struct nml_evidence *evidence = graph->evidence;
    const double busy_a = evidence->threads.items[a->thread].busy;
    const double busy_b = evidence->threads.items[b->thread].busy;

    if (a->via >= NML_VIA_PIPE) {
        /* Two that write to one log do not talk, and two that only wait may have nothing to say. */
        return (a->ends | b->ends) != NML_BOTH_ENDS ||
                       (evidence->saw_calls && a->passive && b->passive)
                   ? 0.0F
                   : 1.0F;
    }
    if (a->via == NML_VIA_FUTEX && b->via == NML_VIA_FUTEX) {
        return 1;
    }
    if ((is_sure(a) && is_sure(b)) || is_written(graph, a->object)) {
        return (float)fmin(MOST_IMBALANCE * fmin(busy_a, busy_b) / fmax(busy_a, busy_b), 1);
    }
    return evidence->threads.items[a->thread].space->memory_refused ? UNREADABLE_WORTH
                                                                    : UNWRITTEN_WORTH;
}

static bool is_crowd(const struct graph *graph, const struct nml_holders *holders)
{
    return holders->items->everyones ||
           (holders->count >= LEAST_CROWD && nml_is_widely_held(graph->evidence, holders));
}

/* Many can hold a pointer that few use. */
static bool is_in_crowd(const struct nml_holders *holders, const struct nml_clue *clue)
{
    return is_sure(clue) || holders->count == LEAST_CROWD;
}

/* Those who put into a pool's queue have parts of it in common, which makes them no partners. */
static bool is_part_of_crowds(const struct graph *graph, uint64_t object)
{
    NML_FOR_EACH (crowded, graph->crowded) {
        if (object + NEAR_BYTES - *crowded <= 2 * NEAR_BYTES) {
            return true;
        }
    }
    return false;
}

static void list_crowded(struct graph *graph)
{
    for (struct nml_holders holders = {0}; nml_next_holders(graph->evidence, &holders);) {
        if (is_crowd(graph, &holders) && is_sure(holders.items)) {
            uint64_t *object = NML_LIST_ADD(&graph->crowded);

            graph->failed |= !object;
            if (object) {
                *object = holders.items->object;
            }
        }
    }
}

static void tie_close_holders(struct graph *graph, const struct nml_holders *holders)
{
    NML_FOR_EACH (a, *holders) {
        for (const struct nml_clue *b = holders->items; b < a; b++) {
            add_tie(graph, a, b, worth_of(graph, a, b));
        }
    }
}

static bool has_partner(const struct graph *graph, const struct nml_clue *clue)
{
    return graph->best[clue->thread] >= PARTNER_WEIGHT;
}

/* What a crowd shares is a pool's queue if they have nothing closer, and else a mere global. */
static void tie_crowd(struct graph *graph, const struct nml_holders *holders)
{
    const struct nml_clue *hub = NULL;
    size_t with_partner = 0;

    NML_FOR_EACH (clue, *holders) {
        with_partner += has_partner(graph, clue);
        hub = is_in_crowd(holders, clue) && (!hub || clue->share > hub->share) ? clue : hub;
    }
    NML_FOR_EACH (clue, *holders) {
        if (hub && is_in_crowd(holders, clue) &&
            with_partner <= NML_MAX(holders->count / 2, holders->items->everyones ? 0U : 2U)) {
            add_tie(graph, hub, clue, CROWD_WORTH * worth_of(graph, hub, clue));
        }
    }
}

static int compare_ties(const void *left, const void *right)
{
    const uint32_t *a = ((const struct tie *)left)->threads;
    const uint32_t *b = ((const struct tie *)right)->threads;

    return a[0] != b[0] ? (a[0] > b[0]) - (a[0] < b[0]) : (a[1] > b[1]) - (a[1] < b[1]);
}

/* Sums first and takes the lesser afterwards, so that many brief ties add up, as of connections. */
static const struct tie *sum_ties(const struct graph *graph, const struct tie *first,
                                  struct nml_pair *pair)
{
    const struct tie *end = graph->ties.items + graph->ties.count;
    const struct tie *tie = first;
    double by_via[NML_VIA_IP_SOCKET + 1] = {0};
    double sums[2] = {0};

    pair->via = first->via;
    for (; tie < end && compare_ties(tie, first) == 0; tie++) {
        sums[0] += (double)tie->shares[0];
        sums[1] += (double)tie->shares[1];
        by_via[tie->via] += (double)fminf(tie->shares[0], tie->shares[1]);
        pair->via = by_via[tie->via] > by_via[pair->via] ? tie->via : pair->via;
    }
    pair->a = graph->evidence->threads.items[first->threads[0]].id;
    pair->b = graph->evidence->threads.items[first->threads[1]].id;
    pair->weight = round(100 * sqrt(fmin(fmin(sums[0], sums[1]), 1))) / 100;
    return tie;
}

static void list_pairs(struct graph *graph, struct nml_sharing *sharing)
{
    nml_records_clear(&nml_pair_schema, &sharing->pairs);
    NML_LIST_SORT(&graph->ties, compare_ties);
    for (size_t i = 0; i < graph->ties.count;) {
        const struct tie *tie = &graph->ties.items[i];
        struct nml_pair pair = {0};

        i = (size_t)(sum_ties(graph, tie, &pair) - graph->ties.items);
        for (int side = 0; side < 2; side++) {
            graph->best[tie->threads[side]] = fmax(graph->best[tie->threads[side]], pair.weight);
        }
        if (pair.weight >= LEAST_SAVED_WEIGHT && NML_LIST_ADD(&sharing->pairs)) {
            sharing->pairs.items[sharing->pairs.count - 1] = pair;
        } else {
            graph->failed |= pair.weight >= LEAST_SAVED_WEIGHT;
        }
    }
}

int nml_weigh_pairs(const struct nml_evidence *evidence, const struct nml_windows *windows,
                    struct nml_sharing *sharing)
{
    struct graph graph = {.evidence = evidence,
                          .windows = windows,
                          .best = calloc(evidence->threads.count, sizeof(*graph.best))};

    if (!graph.best) {
        return -ENOMEM;
    }
    list_crowded(&graph);
    for (struct nml_holders holders = {0}; nml_next_holders(evidence, &holders);) {
        if (!is_crowd(&graph, &holders) && !is_part_of_crowds(&graph, holders.items->object)) {
            tie_close_holders(&graph, &holders);
        }
    }
    list_pairs(&graph, sharing);
    for (struct nml_holders holders = {0}; nml_next_holders(evidence, &holders);) {
        if (is_crowd(&graph, &holders)) {
            tie_crowd(&graph, &holders);
        } else if (is_part_of_crowds(&graph, holders.items->object)) {
            tie_close_holders(&graph, &holders);
        }
    }
    list_pairs(&graph, sharing);
    free(graph.ties.items);
    free(graph.crowded.items);
    free(graph.best);
    return graph.failed ? -ENOMEM : 0;
}
