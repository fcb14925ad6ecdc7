#include "workload/sharing/tripwires.h"

#include <stdlib.h>

#include "base/error.h"

/* What x86 has for each thread, and most Arm cores. */
#define SLOTS 4
#define MOST_TRIPWIRES 1024
#define MOST_SUSPECTS 512
/* A pointer that two threads hold this often needs no test. */
#define CLEAR_SHARE 0.2F
#define WORDS_FOR_A_RARE_POINTER 2

#define MOST_HITS 8
/* A global counter may be touched now and then by anyone. */
#define CHANCE_HITS 2
#define FULL_SHARE 0.5F
#define MOST_TURNS_PER_CPU_SECOND 5000

struct nml_suspect {
    struct nml_holders holders;
    const struct nml_window *window;
    float rank;
    bool widely_held;
    /* The first line that has no tripwire yet. */
    size_t line;
    /* A thread that does not hold it has touched it too. */
    bool everyones;
};

struct nml_tripwire {
    int descriptor;
    int64_t hits;
    struct nml_suspect *suspect;
    /* NULL for a thread that is no holder. */
    struct nml_clue *tested;
    /* What a hit will mean. */
    struct nml_clue clue;
};

static int compare_suspects(const void *left, const void *right)
{
    const float a = ((const struct nml_suspect *)left)->rank;
    const float b = ((const struct nml_suspect *)right)->rank;

    return (a < b) - (a > b);
}

static int list_suspects(const struct nml_evidence *evidence, const struct nml_windows *windows,
                         struct nml_tripwires *tripwires)
{
    for (struct nml_holders holders = {0}; nml_next_holders(evidence, UINT64_MAX, &holders);) {
        const struct nml_suspect suspect = {.holders = holders,
                                            .window = nml_window_of(windows, holders.items->object),
                                            .rank = nml_second_share(&holders),
                                            .widely_held = nml_is_widely_held(evidence, &holders)};
        bool is_clear = !suspect.widely_held;

        NML_FOR_EACH (holder, holders) {
            is_clear &= holder->share >= CLEAR_SHARE;
        }
        if (!is_clear && nml_changed_word(suspect.window, 0, NML_WINDOW_WORDS) >= 0) {
            if (!NML_LIST_ADD(&tripwires->suspects)) {
                return -ENOMEM;
            }
            tripwires->suspects.items[tripwires->suspects.count - 1] = suspect;
        }
    }
    NML_LIST_SORT(&tripwires->suspects, compare_suspects);
    tripwires->suspects.count = NML_MIN(tripwires->suspects.count, MOST_SUSPECTS);
    return 0;
}

static bool is_set(const struct nml_tripwires *tripwires, uint32_t thread, uint64_t object)
{
    NML_FOR_EACH (wire, tripwires->wires) {
        if (wire->clue.thread == thread && wire->clue.object == object) {
            return true;
        }
    }
    return false;
}

static bool has_slot(const struct nml_evidence *evidence, uint32_t thread)
{
    return evidence->threads.items[thread].tripwires < SLOTS;
}

static int set_wire(struct nml_evidence *evidence, struct nml_tripwires *tripwires,
                    struct nml_tripwire wire)
{
    struct nml_subject *thread = &evidence->threads.items[wire.clue.thread];

    if (tripwires->wires.count == MOST_TRIPWIRES) {
        return 0;
    }
    if (!NML_LIST_ADD(&tripwires->wires)) {
        return -ENOMEM;
    }
    wire.descriptor = nml_tripwire_open(thread->id, wire.clue.value, MOST_HITS);
    thread->tripwires = wire.descriptor < 0 ? SLOTS : thread->tripwires + 1;
    tripwires->wires.items[tripwires->wires.count - 1] = wire;
    tripwires->wires.count -= wire.descriptor < 0;
    return 0;
}

/* On the word that changed in the suspect's next line with a change, if two holders have room. */
static int set_next_word(struct nml_evidence *evidence, struct nml_suspect *suspect,
                         struct nml_tripwires *tripwires)
{
    const int word = nml_changed_word(suspect->window, suspect->line, NML_WINDOW_WORDS);
    const uint64_t offset = (uint64_t)word * sizeof(uint32_t);
    const uint64_t object = suspect->window->object + offset;
    size_t with_slot = 0;
    int rc = 0;

    NML_FOR_EACH (holder, suspect->holders) {
        with_slot += has_slot(evidence, holder->thread);
    }
    suspect->line = word < 0 ? NML_WINDOW_WORDS : (size_t)word / NML_LINE_WORDS + 1;
    /* Of what many hold, a test of some would make it look like a thing of few. */
    if (word < 0 || with_slot < (suspect->widely_held ? suspect->holders.count : 2)) {
        return 0;
    }
    NML_FOR_EACH (holder, suspect->holders) {
        const struct nml_clue clue = {.value = (holder->value & NML_LINE_MASK) + offset,
                                      .object = object,
                                      .thread = holder->thread,
                                      .via = NML_VIA_MEMORY,
                                      .in_shared_memory = holder->in_shared_memory,
                                      .tripped = true};

        if (rc == 0 && has_slot(evidence, clue.thread) && !is_set(tripwires, clue.thread, object)) {
            rc =
                set_wire(evidence, tripwires,
                         (struct nml_tripwire){.suspect = suspect, .tested = holder, .clue = clue});
        }
    }
    return rc;
}

static bool is_holder(const struct nml_suspect *suspect, uint32_t thread)
{
    NML_FOR_EACH (holder, suspect->holders) {
        if (holder->thread == thread) {
            return true;
        }
    }
    return false;
}

/* What few were seen to hold may still be a global. A thread that has no pointer to it tells. */
static int set_controls(struct nml_evidence *evidence, struct nml_tripwires *tripwires)
{
    const size_t count = tripwires->wires.count;
    uint32_t next = 0;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < count; i++) {
        struct nml_tripwire wire = tripwires->wires.items[i];
        const struct nml_space *space = evidence->threads.items[wire.clue.thread].space;
        bool wanted = !wire.suspect->widely_held &&
                      (i == 0 || tripwires->wires.items[i - 1].suspect != wire.suspect);

        for (size_t tried = 0; wanted && tried < evidence->threads.count; tried++) {
            next = (next + 1) % (uint32_t)evidence->threads.count;
            if (evidence->threads.items[next].active &&
                evidence->threads.items[next].space == space && has_slot(evidence, next) &&
                !is_holder(wire.suspect, next)) {
                wire.tested = NULL;
                wire.clue.thread = next;
                rc = set_wire(evidence, tripwires, wire);
                wanted = false;
            }
        }
    }
    return rc;
}

int nml_tripwires_set(struct nml_evidence *evidence, const struct nml_windows *windows,
                      struct nml_tripwires *tripwires)
{
    int rc = list_suspects(evidence, windows, tripwires);

    for (int turn = 0; turn < SLOTS; turn++) {
        NML_FOR_EACH (suspect, tripwires->suspects) {
            if (rc == 0 && (suspect->widely_held || turn < WORDS_FOR_A_RARE_POINTER)) {
                rc = set_next_word(evidence, suspect, tripwires);
            }
        }
        rc = rc < 0 || turn > 0 ? rc : set_controls(evidence, tripwires);
    }
    return rc;
}

static void lift(struct nml_tripwire *wire)
{
    if (wire->descriptor >= 0) {
        wire->hits = nml_tripwire_close(wire->descriptor);
        wire->descriptor = NML_UNKNOWN;
    }
}

void nml_tripwires_spare(const struct nml_evidence *evidence, struct nml_tripwires *tripwires)
{
    NML_FOR_EACH (wire, tripwires->wires) {
        if (evidence->threads.items[wire->clue.thread].turns_per_cpu_second >
            MOST_TURNS_PER_CPU_SECOND) {
            lift(wire);
        }
    }
}

int nml_tripwires_finish(struct nml_evidence *evidence, struct nml_tripwires *tripwires)
{
    int rc = 0;

    NML_FOR_EACH (wire, tripwires->wires) {
        lift(wire);
        wire->suspect->everyones |= !wire->tested && wire->hits > 0;
        /* A futex in a system call is no leftover. */
        if (wire->tested && wire->suspect->widely_held && wire->tested->via != NML_VIA_FUTEX) {
            wire->tested->object = 0;
        }
    }
    NML_FOR_EACH (clue, evidence->clues) {
        clue->object = clue->guess ? 0 : clue->object;
    }
    NML_FOR_EACH (wire, tripwires->wires) {
        wire->clue.everyones = wire->suspect->everyones;
        wire->clue.share = FULL_SHARE *
                           (float)NML_MAX(NML_MIN(wire->hits, MOST_HITS) - CHANCE_HITS, 0) /
                           (MOST_HITS - CHANCE_HITS);
        rc = rc < 0 || wire->hits == 0 ? rc : nml_add_clue(evidence, wire->clue);
    }
    free(tripwires->suspects.items);
    free(tripwires->wires.items);
    *tripwires = (struct nml_tripwires){0};
    nml_sort_clues(evidence);
    return rc;
}
