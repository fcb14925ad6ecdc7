#include "workload/sharing/tripwires.h"

#include <stdlib.h>

#include "base/error.h"

/* What x86 has for each thread, and most Arm cores. */
#define SLOTS 4
#define MOST_TRIPWIRES 1024
#define MOST_SUSPECTS 64
#define MOST_HITS 8
/* A global counter may be touched now and then by anyone. */
#define CHANCE_HITS 2
#define FULL_SHARE 0.5F
#define MOST_TURNS_PER_CPU_SECOND 5000

struct suspect {
    struct nml_holders holders;
    const struct nml_window *window;
    /* The first line that has no tripwire yet. */
    size_t line;
};

static int compare_suspects(const void *left, const void *right)
{
    const float a = ((const struct suspect *)left)->window->rank;
    const float b = ((const struct suspect *)right)->window->rank;

    return (a < b) - (a > b);
}

static int slots_used(const struct nml_tripwires *tripwires, uint32_t thread, uint64_t object)
{
    int used = 0;

    NML_FOR_EACH (tripwire, *tripwires) {
        if (tripwire->clue.thread == thread) {
            used += tripwire->clue.object == object ? SLOTS : 1;
        }
    }
    return used;
}

/* On the word that changed in the suspect's next line with a change; for all holders, or none. */
static int set_next(const struct nml_evidence *evidence, struct suspect *suspect,
                    struct nml_tripwires *tripwires)
{
    const int word = nml_changed_word(suspect->window, suspect->line, NML_WINDOW_WORDS);
    const uint64_t offset = (uint64_t)word * sizeof(uint32_t);
    bool fits = word >= 0 && tripwires->count + suspect->holders.count <= MOST_TRIPWIRES;

    NML_FOR_EACH (holder, suspect->holders) {
        fits =
            fits && slots_used(tripwires, holder->thread, suspect->window->object + offset) < SLOTS;
    }
    suspect->line = word < 0 ? NML_WINDOW_WORDS : (size_t)word / NML_LINE_WORDS + 1;
    for (size_t i = 0; fits && i < suspect->holders.count; i++) {
        const struct nml_clue *holder = &suspect->holders.items[i];
        const struct nml_clue clue = {.value = (holder->value & NML_LINE_MASK) + offset,
                                      .object = suspect->window->object + offset,
                                      .thread = holder->thread,
                                      .via = NML_VIA_MEMORY,
                                      .in_shared_memory = holder->in_shared_memory,
                                      .tripped = true};
        struct nml_tripwire *tripwire = NML_LIST_ADD(tripwires);

        if (!tripwire) {
            return -ENOMEM;
        }
        *tripwire = (struct nml_tripwire){
            nml_tripwire_open(evidence->threads.items[clue.thread].id, clue.value, MOST_HITS), clue,
            (size_t)(holder - evidence->clues.items), 0};
        tripwires->count -= tripwire->descriptor < 0;
    }
    return 0;
}

int nml_tripwires_set(const struct nml_evidence *evidence, const struct nml_windows *windows,
                      struct nml_tripwires *tripwires)
{
    NML_LIST(struct suspect) suspects = {0};
    int rc = 0;

    for (struct nml_holders holders = {0};
         rc == 0 && nml_next_holders(evidence, UINT64_MAX, &holders);) {
        const struct nml_window *window = nml_window_of(windows, holders.items->object);

        if (nml_is_widely_held(evidence, &holders) &&
            nml_changed_word(window, 0, NML_WINDOW_WORDS) >= 0) {
            rc = NML_LIST_ADD(&suspects) ? 0 : -ENOMEM;
            if (rc == 0) {
                suspects.items[suspects.count - 1] = (struct suspect){holders, window, 0};
            }
        }
    }
    NML_LIST_SORT(&suspects, compare_suspects);
    suspects.count = NML_MIN(suspects.count, MOST_SUSPECTS);
    for (int turn = 0; turn < SLOTS; turn++) {
        NML_FOR_EACH (suspect, suspects) {
            rc = rc < 0 ? rc : set_next(evidence, suspect, tripwires);
        }
    }
    free(suspects.items);
    return rc;
}

static void lift(struct nml_tripwire *tripwire)
{
    if (tripwire->descriptor >= 0) {
        tripwire->hits = nml_tripwire_close(tripwire->descriptor);
        tripwire->descriptor = NML_UNKNOWN;
    }
}

void nml_tripwires_spare(const struct nml_evidence *evidence, struct nml_tripwires *tripwires)
{
    NML_FOR_EACH (tripwire, *tripwires) {
        if (evidence->threads.items[tripwire->clue.thread].turns_per_cpu_second >
            MOST_TURNS_PER_CPU_SECOND) {
            lift(tripwire);
        }
    }
}

int nml_tripwires_finish(struct nml_evidence *evidence, struct nml_tripwires *tripwires)
{
    int rc = 0;

    NML_FOR_EACH (tripwire, *tripwires) {
        struct nml_clue *tested = &evidence->clues.items[tripwire->tested];

        lift(tripwire);
        /* A futex in a system call is no leftover. */
        tested->object = tested->via == NML_VIA_FUTEX ? tested->object : 0;
        tripwire->clue.share = FULL_SHARE *
                               (float)NML_MAX(NML_MIN(tripwire->hits, MOST_HITS) - CHANCE_HITS, 0) /
                               (MOST_HITS - CHANCE_HITS);
        rc = rc < 0 || tripwire->hits == 0 ? rc : nml_add_clue(evidence, tripwire->clue);
    }
    free(tripwires->items);
    *tripwires = (struct nml_tripwires){0};
    nml_sort_clues(evidence);
    return rc;
}
