#include "workload/sharing/tripwires.h"

#include <stdlib.h>

#include "base/error.h"
#include "os/cpu.h"

/* What x86 has for each thread, and most Arm cores. */
#define SLOTS 4
#define MOST_TRIPWIRES 1024
#define MOST_SUSPECTS 512
/* A pointer that a thread holds this often needs no test, unless most threads do. */
#define CLEAR_SHARE 0.3F
#define LEFTOVER_WORTH 0.1F

#define MOST_HITS 8
/* A global counter may be touched now and then by anyone. */
#define CHANCE_HITS 2
#define FULL_SHARE 0.5F
#define MOST_TURNS_PER_CPU_SECOND 5000
#define ENOUGH_CPU_NS 4e6

enum test {
    /* Of what most threads hold. */
    TEST_ALL,
    TEST_RARE,
    /* What few were seen to hold may still be a global. A thread with no pointer to it tells. */
    TEST_CONTROL,
};

/* The slots go to the tests in this order. A word is the first that changed in its line. */
static const struct turn {
    enum test test;
    int nth_word;
    /* For later turns: a forked process has many pointers that all its siblings have too. */
    int slots_kept;
    /* The likeliest pointers go first: those seen most, or found nearest the start of own state. */
    float least_share;
} turns[] = {
    {TEST_ALL, 0, 2, 0},       {TEST_RARE, 0, 0, 0.039F}, {TEST_ALL, 0, 0, 0},
    {TEST_RARE, 0, 0, 0.017F}, {TEST_CONTROL, 0, 0, 0},   {TEST_ALL, 1, 0, 0},
    {TEST_RARE, 1, 0, 0.039F}, {TEST_RARE, 0, 0, 0},      {TEST_ALL, 2, 0, 0},
    {TEST_RARE, 2, 0, 0.039F}, {TEST_ALL, 3, 0, 0},
};

struct nml_suspect {
    struct nml_holders holders;
    const struct nml_window *window;
    float rank;
    bool widely_held;
    bool has_steady_holder;
    bool has_wire;
    bool everyones;
};

struct nml_tripwire {
    int descriptor;
    int64_t hits;
    struct nml_suspect *suspect;
    /* NULL for a control. */
    struct nml_clue *tested;
    uint32_t thread;
    /* The other holder that has it most, and which word this is. */
    uint32_t partner;
    int nth_word;
    /* From the start of the suspect's line. */
    uint64_t offset;
};

struct setter {
    struct nml_evidence *evidence;
    struct nml_tripwires *tripwires;
    /* Controls take turns. */
    uint32_t last_control;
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
    for (struct nml_holders holders = {0}; nml_next_holders(evidence, &holders);) {
        struct nml_suspect suspect = {.holders = holders,
                                      .window = nml_window_of(windows, holders.items->object),
                                      .rank = nml_second_share(&holders),
                                      .widely_held = nml_is_widely_held(evidence, &holders)};

        NML_FOR_EACH (holder, holders) {
            suspect.has_steady_holder |= holder->share >= CLEAR_SHARE / 2;
        }
        if (nml_changed_word(suspect.window, nml_word_of(holders.items->object)) >= 0) {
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

static bool has_slot(const struct setter *setter, uint32_t thread)
{
    return setter->evidence->threads.items[thread].tripwires < SLOTS &&
           setter->tripwires->wires.count < MOST_TRIPWIRES;
}

/* `holder` has the suspect at the address that the thread does. */
static int set_wire(struct setter *setter, const struct nml_clue *holder, struct nml_tripwire wire)
{
    struct nml_subject *thread = &setter->evidence->threads.items[wire.thread];
    struct nml_tripwire *slot;

    if (!has_slot(setter, wire.thread)) {
        return 0;
    }
    slot = NML_LIST_ADD(&setter->tripwires->wires);
    if (!slot) {
        return -ENOMEM;
    }
    *slot = wire;
    slot->descriptor =
        nml_tripwire_open(thread->id, (holder->value & NML_LINE_MASK) + wire.offset, MOST_HITS);
    thread->tripwires = slot->descriptor < 0 ? SLOTS : thread->tripwires + 1;
    wire.suspect->has_wire |= slot->descriptor >= 0;
    setter->tripwires->wires.count -= slot->descriptor < 0;
    return 0;
}

static int set_control(struct setter *setter, struct nml_tripwire wire)
{
    const struct nml_evidence *evidence = setter->evidence;
    const struct nml_clue *first = wire.suspect->holders.items;

    for (size_t tried = 0; tried < evidence->threads.count; tried++) {
        const struct nml_subject *thread;
        bool fits;

        wire.thread = setter->last_control =
            (setter->last_control + 1) % (uint32_t)evidence->threads.count;
        thread = &evidence->threads.items[wire.thread];
        fits = thread->active && thread->space == evidence->threads.items[first->thread].space &&
               has_slot(setter, wire.thread);
        NML_FOR_EACH (holder, wire.suspect->holders) {
            fits &= holder->thread != wire.thread;
        }
        if (fits) {
            return set_wire(setter, first, wire);
        }
    }
    return 0;
}

static bool is_tested(const struct nml_suspect *suspect, const struct nml_clue *holder,
                      struct turn turn)
{
    if (suspect->widely_held || turn.test == TEST_ALL) {
        return suspect->widely_held && turn.test == TEST_ALL;
    }
    /* An address that nobody holds for long may be one that the allocator hands to all in turn. */
    return holder->share < CLEAR_SHARE &&
           (suspect->has_steady_holder ||
            (holder->guess == NML_NEAR_GUESS && turn.nth_word == 0)) &&
           holder->share >= turn.least_share;
}

static uint32_t partner_of(const struct nml_suspect *suspect, const struct nml_clue *holder)
{
    const struct nml_clue *best = holder;

    NML_FOR_EACH (other, suspect->holders) {
        best = other != holder && (best == holder || other->share > best->share) ? other : best;
    }
    return best->thread;
}

/* A queue with a lock is held by several pointers, which would take all the slots. */
static bool is_repeat(const struct nml_tripwires *tripwires, const struct nml_tripwire *wire)
{
    NML_FOR_EACH (other, tripwires->wires) {
        if (other->tested && !other->suspect->widely_held && other->thread == wire->thread &&
            other->partner == wire->partner && other->nth_word == wire->nth_word) {
            return true;
        }
    }
    return false;
}

static int take_turn(struct setter *setter, struct nml_suspect *suspect, struct turn turn)
{
    int word = nml_changed_word(suspect->window, nml_word_of(suspect->holders.items->object));
    struct nml_tripwire wire = {.suspect = suspect, .nth_word = turn.nth_word};
    bool fits = turn.test != TEST_ALL || turn.nth_word > 0 || !suspect->has_wire;
    int rc = 0;

    for (int i = 0; word >= 0 && i < turn.nth_word; i++) {
        word =
            nml_changed_word(suspect->window, ((size_t)word / NML_LINE_WORDS + 1) * NML_LINE_WORDS);
    }
    wire.offset = (uint64_t)word * sizeof(uint32_t);
    if (turn.test == TEST_CONTROL) {
        return suspect->has_wire && !suspect->widely_held ? set_control(setter, wire) : 0;
    }
    /* Of what many hold, a test of some would make it look like a thing of few. */
    NML_FOR_EACH (holder, suspect->holders) {
        fits &= !suspect->widely_held ||
                setter->evidence->threads.items[holder->thread].tripwires + turn.slots_kept < SLOTS;
    }
    NML_FOR_EACH (holder, suspect->holders) {
        wire.tested = holder;
        wire.thread = holder->thread;
        if (rc == 0 && word >= 0 && fits && is_tested(suspect, holder, turn)) {
            wire.partner = partner_of(suspect, holder);
            rc = suspect->widely_held || !is_repeat(setter->tripwires, &wire)
                     ? set_wire(setter, holder, wire)
                     : 0;
        }
    }
    return rc;
}

int nml_tripwires_set(struct nml_evidence *evidence, const struct nml_windows *windows,
                      struct nml_tripwires *tripwires)
{
    struct setter setter = {evidence, tripwires, 0};
    int rc = list_suspects(evidence, windows, tripwires);

    tripwires->set_at_ns = nml_now_ns();
    for (size_t i = 0; i < NML_COUNT(turns); i++) {
        NML_FOR_EACH (suspect, tripwires->suspects) {
            rc = rc < 0 ? rc : take_turn(&setter, suspect, turns[i]);
        }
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
    const double set_for_ns = (double)(nml_now_ns() - tripwires->set_at_ns);

    NML_FOR_EACH (wire, tripwires->wires) {
        const struct nml_subject *thread = &evidence->threads.items[wire->thread];

        if (thread->turns_per_cpu_second > MOST_TURNS_PER_CPU_SECOND &&
            thread->busy * set_for_ns > ENOUGH_CPU_NS) {
            lift(wire);
        }
    }
}

/* A rare pointer is confirmed as it is. One that most hold gives way to the words behind it. */
static struct nml_clue clue_from(const struct nml_tripwire *wire)
{
    struct nml_clue clue = *wire->tested;

    clue.share = FULL_SHARE * (float)NML_MAX(NML_MIN(wire->hits, MOST_HITS) - CHANCE_HITS, 0) /
                 (MOST_HITS - CHANCE_HITS);
    clue.tripped = true;
    clue.guess = NML_NO_GUESS;
    if (wire->suspect->widely_held) {
        clue.object = wire->suspect->window->object + wire->offset;
        clue.awaited = false;
    }
    return clue;
}

static bool was_hit(const struct nml_tripwires *tripwires, const struct nml_clue *tested)
{
    NML_FOR_EACH (wire, tripwires->wires) {
        if (wire->tested == tested && wire->hits > 0) {
            return true;
        }
    }
    return false;
}

/* A main thread may have every queue on its stack, which is more than it has slots for. */
static void drop_leftovers(struct nml_evidence *evidence, const struct nml_tripwires *tripwires)
{
    NML_FOR_EACH (wire, tripwires->wires) {
        struct nml_clue *tested = wire->tested;

        /* A futex in a system call is no leftover. */
        if (tested && tested->via != NML_VIA_FUTEX && wire->suspect->widely_held) {
            tested->object = 0;
        } else if (tested && tested->via != NML_VIA_FUTEX && !tested->guess) {
            evidence->threads.items[wire->thread].has_leftovers |= !was_hit(tripwires, tested);
        }
    }
    NML_FOR_EACH (clue, evidence->clues) {
        clue->object = clue->guess ? 0 : clue->object;
        if (clue->via == NML_VIA_MEMORY && clue->share < CLEAR_SHARE &&
            evidence->threads.items[clue->thread].has_leftovers) {
            clue->share *= LEFTOVER_WORTH;
        }
    }
}

int nml_tripwires_finish(struct nml_evidence *evidence, struct nml_tripwires *tripwires)
{
    NML_LIST(struct nml_clue) found = {0};
    int rc = 0;

    NML_FOR_EACH (wire, tripwires->wires) {
        lift(wire);
        wire->suspect->everyones |= !wire->tested && wire->hits > 0;
    }
    NML_FOR_EACH (suspect, tripwires->suspects) {
        NML_FOR_EACH (holder, suspect->holders) {
            holder->everyones = suspect->everyones;
        }
    }
    NML_FOR_EACH (wire, tripwires->wires) {
        if (rc == 0 && wire->tested && wire->hits > 0) {
            rc = NML_LIST_ADD(&found) ? 0 : -ENOMEM;
            if (rc == 0) {
                found.items[found.count - 1] = clue_from(wire);
            }
        }
    }
    drop_leftovers(evidence, tripwires);
    NML_FOR_EACH (clue, found) {
        rc = rc < 0 ? rc : nml_add_clue(evidence, *clue);
    }
    free(found.items);
    free(tripwires->suspects.items);
    free(tripwires->wires.items);
    *tripwires = (struct nml_tripwires){0};
    nml_sort_clues(evidence);
    return rc;
}
