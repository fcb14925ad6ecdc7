#include "workload/sharing/evidence.h"

#include <linux/futex.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/hash.h"
#include "discover/processes/shared_memory.h"

#define TABLE_SLOTS (UINT32_C(1) << 16)
#define MOST_CLUES (TABLE_SLOTS - TABLE_SLOTS / 4)
/* What a thread holds all the time shows in its first samples, so later finds can be dropped. */
#define LEAST_CLUES_PER_THREAD 48

#define LEAST_ADDRESS (UINT64_C(1) << 16)
#define MOST_DESCRIPTORS (UINT64_C(1) << 20)
#define MOST_POLLED 64

/* glibc's other arenas head heaps of this alignment. Threads get them in turn, by no design. */
#define ARENA_ALIGNMENT (UINT64_C(64) << 20)
#define ARENA_BYTES 0x8c0

/* A stack also has what earlier calls left there. */
#define STACK_WORTH 0.25F
/* A descriptor in a system call is never a leftover, but shows in few samples. */
#define DESCRIPTOR_WORTH 2.0F
/* A share of very few samples would be luck. */
#define DOUBT_SAMPLES 4

#define MOST_CLOSE_HOLDERS 8

#define OWN_WORDS 32
#define MOST_GUESSES 16384
#define NEAR_WORDS 8
/* For the first word; later ones get less. */
#define GUESS_SHARE 0.08F

static int compare_subject(const void *id, const void *subject)
{
    return *(const int *)id - ((const struct nml_subject *)subject)->id;
}

struct nml_subject *nml_subject_of(const struct nml_evidence *evidence, int id)
{
    return bsearch(&id, evidence->threads.items, evidence->threads.count,
                   sizeof(*evidence->threads.items), compare_subject);
}

/* "7f12000-7f13000 rw-s 00000000 00:01 1027    /dev/zero (deleted)" */
static bool parse_region(const char *line, int pid, struct nml_region *region)
{
    const char *path = strchr(line, '/');
    uint64_t offset;
    uint64_t file;
    char *at;

    region->start = strtoull(line, &at, 16);
    region->end = strtoull(at + (*at == '-'), &at, 16);
    /* Reading a device's memory could have effects, and libc's own data has the main arena. */
    if (strnlen(at, 6) < 6 || at[2] != 'w' || (path && strstr(path, "/libc.so")) ||
        (path && nml_string_starts_with(path, "/dev/") && !nml_is_memory_file(path) &&
         !nml_string_starts_with(path, "/dev/hugepages"))) {
        return false;
    }
    region->shared = at[4] == 's';
    if (!path && region->start % ARENA_ALIGNMENT == 0) {
        region->start += ARENA_BYTES;
    }
    offset = strtoull(at + 5, &at, 16);
    file = nml_hash(strtoull(at, &at, 16));
    file = nml_hash(file + strtoull(at + (*at == ':'), &at, 16));
    /* System V numbers its segments apart from the files of the same device. */
    file = nml_hash(file + 2 * strtoull(at, NULL, 10) +
                    (path && nml_string_starts_with(path, "/SYSV")));
    region->object = region->shared ? (file & NML_LINE_MASK) + offset
                                    : (nml_hash((uint64_t)pid) & NML_LINE_MASK) + region->start;
    return true;
}

static int read_regions(const struct nml_root *root, struct nml_space *space)
{
    struct nml_text maps = {0};
    int rc = nml_root_read(root, nml_process_file(space->pid, "maps").text, &maps);
    char *cursor = maps.data;

    space->regions.unknown = false;
    for (const char *line; rc == 0 && (line = nml_take_line(&cursor));) {
        struct nml_region region;

        if (parse_region(line, space->pid, &region)) {
            rc = NML_LIST_ADD(&space->regions) ? 0 : -ENOMEM;
            if (rc == 0) {
                space->regions.items[space->regions.count - 1] = region;
            }
        }
    }
    nml_text_release(&maps);
    return rc == -ENOMEM ? rc : 0;
}

static int compare_region(const void *key, const void *item)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct nml_region *region = item;

    return (address >= region->end) - (address < region->start);
}

/* Counts a value once for each sample. NULL if there is no room for a new one. */
static struct nml_clue *note(struct nml_evidence *evidence, struct nml_subject *thread,
                             uint64_t value, float worth)
{
    const uint32_t index = (uint32_t)(thread - evidence->threads.items);
    const uint32_t quota = NML_MAX(MOST_CLUES / (uint32_t)NML_MAX(evidence->active_threads, 1),
                                   LEAST_CLUES_PER_THREAD);
    uint64_t slot = nml_hash(value + nml_hash(index));
    struct nml_clue *clue;

    do {
        clue = &evidence->table[slot++ % TABLE_SLOTS];
    } while (clue->last_sample && (clue->value != value || clue->thread != index));
    if (!clue->last_sample) {
        if (thread->clue_count >= quota || evidence->table_count >= MOST_CLUES) {
            return NULL;
        }
        *clue = (struct nml_clue){.value = value, .thread = index};
        thread->clue_count++;
        evidence->table_count++;
    }
    clue->share += clue->last_sample == thread->samples ? 0 : worth;
    clue->last_sample = thread->samples;
    return clue;
}

static const struct nml_region *region_of(const struct nml_space *space, uint64_t address)
{
    return address >= LEAST_ADDRESS && space->regions.count > 0
               ? bsearch(&address, space->regions.items, space->regions.count,
                         sizeof(*space->regions.items), compare_region)
               : NULL;
}

static struct nml_clue *note_address(struct nml_evidence *evidence, struct nml_subject *thread,
                                     uint64_t address, float worth)
{
    const struct nml_region *region = region_of(thread->space, address);
    struct nml_clue *clue = region ? note(evidence, thread, address, worth) : NULL;

    if (clue && !clue->via) {
        clue->object = region->object + (address - region->start);
        clue->in_shared_memory = region->shared;
        clue->via = NML_VIA_MEMORY;
    }
    return clue;
}

static void note_polled(struct nml_evidence *evidence, struct nml_subject *thread,
                        const struct nml_glimpse *sample)
{
    struct pollfd polled[MOST_POLLED];
    const int64_t bytes = nml_peek(thread->id, sample->arguments[0], polled,
                                   NML_MIN(sample->arguments[1], MOST_POLLED) * sizeof(*polled));
    const size_t count = (size_t)NML_MAX(bytes, 0) / sizeof(*polled);

    for (size_t i = 0; i < count; i++) {
        struct nml_clue *clue = polled[i].fd >= 0 ? note(evidence, thread, (uint64_t)polled[i].fd,
                                                         DESCRIPTOR_WORTH / (float)count)
                                                  : NULL;

        if (clue && !clue->ends) {
            clue->passive = count > 1;
        }
    }
}

static bool is_poll(int64_t call)
{
#ifdef SYS_poll
    if (call == SYS_poll) {
        return true;
    }
#endif
    return call == SYS_ppoll;
}

/* A sample may not say which call it is, so the arguments' shapes decide. */
static void note_call(struct nml_evidence *evidence, struct nml_subject *thread,
                      const struct nml_glimpse *sample)
{
    const uint64_t first = sample->arguments[0];
    const uint64_t second = sample->arguments[1];
    const uint64_t command = second & ~(uint64_t)(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME);
    struct nml_clue *clue;

    if (is_poll(sample->call)) {
        note_polled(evidence, thread, sample);
    } else if (first < MOST_DESCRIPTORS && second >= LEAST_ADDRESS) {
        clue = note(evidence, thread, first, DESCRIPTOR_WORTH);
        if (clue) {
            clue->passive = false;
            clue->ends = NML_BOTH_ENDS;
        }
    } else if (sample->call == SYS_futex ||
               (sample->call < 0 && command != second &&
                (command <= FUTEX_WAKE || command == FUTEX_WAIT_BITSET))) {
        clue = note_address(evidence, thread, first, 1);
        if (clue) {
            clue->via = NML_VIA_FUTEX;
            clue->awaited |= command == FUTEX_WAIT_BITSET;
        }
    }
}

int nml_note_sample(struct nml_evidence *evidence, const struct nml_glimpse *sample)
{
    struct nml_subject *thread = nml_subject_of(evidence, sample->thread);

    if (!thread) {
        return 0;
    }
    evidence->table =
        evidence->table ? evidence->table : calloc(TABLE_SLOTS, sizeof(*evidence->table));
    if (!evidence->table ||
        (thread->space->regions.unknown && read_regions(evidence->root, thread->space) < 0)) {
        return -ENOMEM;
    }
    thread->samples++;
    if (sample->in_call) {
        note_call(evidence, thread, sample);
    }
    for (size_t i = 0; i < sample->register_count; i++) {
        note_address(evidence, thread, sample->registers[i], 1);
    }
    /* Code built without optimising keeps its pointers there, and so does a thread that sleeps. */
    for (size_t i = 0; i < sample->stack_count; i++) {
        note_address(evidence, thread, sample->stack[i], STACK_WORTH);
    }
    return 0;
}

int nml_add_clue(struct nml_evidence *evidence, struct nml_clue clue)
{
    struct nml_clue *slot = NML_LIST_ADD(&evidence->clues);

    if (slot) {
        *slot = clue;
    }
    return slot ? 0 : -ENOMEM;
}

int nml_settle_clues(struct nml_evidence *evidence)
{
    int rc = 0;

    for (size_t i = 0; rc == 0 && evidence->table && i < TABLE_SLOTS; i++) {
        struct nml_clue clue = evidence->table[i];
        const struct nml_subject *thread = &evidence->threads.items[clue.thread];

        /* Two threads that walk one large array hold some address once each, by chance. */
        clue.share -= clue.via == NML_VIA_MEMORY ? 0.5F : 0;
        clue.share /= (float)(thread->samples + DOUBT_SAMPLES);
        if (clue.share > 0 && thread->active) {
            rc = nml_add_clue(evidence, clue);
        }
    }
    free(evidence->table);
    evidence->table = NULL;
    return rc;
}

static int guess_from(struct nml_evidence *evidence, struct nml_clue own)
{
    const struct nml_subject *thread = &evidence->threads.items[own.thread];
    uint64_t words[OWN_WORDS];
    const int64_t bytes = nml_peek(thread->id, own.value, words, sizeof(words));
    int rc = 0;

    for (int64_t i = 0; rc == 0 && i < bytes / (int64_t)sizeof(*words); i++) {
        const struct nml_region *region = region_of(thread->space, words[i]);

        if (region) {
            rc = nml_add_clue(
                evidence,
                (struct nml_clue){.value = words[i],
                                  .object = region->object + (words[i] - region->start),
                                  .thread = own.thread,
                                  .share = 2 * GUESS_SHARE / (float)(i + 2),
                                  .via = NML_VIA_MEMORY,
                                  .in_shared_memory = region->shared,
                                  .guess = i < NEAR_WORDS ? NML_NEAR_GUESS : NML_FAR_GUESS});
        }
    }
    return rc;
}

int nml_guess_clues(struct nml_evidence *evidence)
{
    const size_t count = evidence->clues.count;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < count && evidence->clues.count < count + MOST_GUESSES; i++) {
        const struct nml_clue *clue = &evidence->clues.items[i];

        if (clue->via == NML_VIA_MEMORY && clue->share >= NML_LEAST_OWN_SHARE &&
            clue->value % sizeof(uint64_t) == 0 && (i == 0 || clue[-1].object != clue->object) &&
            (i + 1 == count || clue[1].object != clue->object) &&
            !evidence->threads.items[clue->thread].space->memory_refused) {
            rc = guess_from(evidence, *clue);
        }
    }
    nml_sort_clues(evidence);
    return rc;
}

static int compare_clues(const void *left, const void *right)
{
    const struct nml_clue *a = left;
    const struct nml_clue *b = right;

    if (a->object != b->object) {
        return (a->object > b->object) - (a->object < b->object);
    }
    return a->thread != b->thread ? (a->thread > b->thread) - (a->thread < b->thread)
                                  : (int)a->guess - (int)b->guess;
}

void nml_sort_clues(struct nml_evidence *evidence)
{
    size_t kept = 0;

    NML_LIST_SORT(&evidence->clues, compare_clues);
    NML_FOR_EACH (clue, evidence->clues) {
        struct nml_clue *last = kept > 0 ? &evidence->clues.items[kept - 1] : NULL;

        if (last && last->object == clue->object && last->thread == clue->thread) {
            last->share =
                clue->guess ? NML_MAX(last->share, clue->share) : last->share + clue->share;
            last->everyones |= clue->everyones;
            last->ends |= clue->ends;
            last->passive &= clue->passive;
            last->tripped |= clue->tripped;
        } else if (clue->object) {
            evidence->clues.items[kept++] = *clue;
        }
    }
    evidence->clues.count = kept;
}

bool nml_next_clues(const struct nml_evidence *evidence, uint64_t mask, struct nml_holders *holders)
{
    struct nml_clue *clues = evidence->clues.items;
    const size_t start = holders->items ? (size_t)(holders->items - clues) + holders->count : 0;
    size_t end = start;

    while (end < evidence->clues.count && !((clues[end].object ^ clues[start].object) & mask)) {
        end++;
    }
    if (end > start) {
        *holders = (struct nml_holders){clues + start, end - start};
    }
    return end > start;
}

bool nml_next_holders(const struct nml_evidence *evidence, struct nml_holders *holders)
{
    while (nml_next_clues(evidence, UINT64_MAX, holders)) {
        if (holders->count > 1) {
            return true;
        }
    }
    return false;
}

bool nml_is_widely_held(const struct nml_evidence *evidence, const struct nml_holders *holders)
{
    const struct nml_clue *clue = holders->items;
    const size_t could =
        (size_t)(clue->in_shared_memory || clue->via >= NML_VIA_PIPE
                     ? evidence->active_threads
                     : evidence->threads.items[clue->thread].space->active_threads);
    size_t likely = 0;

    NML_FOR_EACH (holder, *holders) {
        likely += holder->guess != NML_FAR_GUESS;
    }
    return likely > MOST_CLOSE_HOLDERS || holders->count >= could ||
           (holders->count > 2 && 2 * holders->count > could);
}

void nml_evidence_release(struct nml_evidence *evidence)
{
    NML_FOR_EACH (space, evidence->spaces) {
        free(space->regions.items);
    }
    free(evidence->spaces.items);
    free(evidence->threads.items);
    free(evidence->table);
    free(evidence->clues.items);
}
