#include "workload/sharing/progress.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/units.h"
#include "os/cpu.h"

/* Fewer events would leave most windows of a trial empty. */
#define LEAST_PER_SECOND 50
/* Faster than any queue: a clock in nanoseconds or cycles, or random data. */
#define MOST_PER_SECOND 4e8
#define LEAST_RISES 3
#define MOST_CANDIDATES 512
#define MOST_WORDS_PER_GROUP 8
/* At most, for each thread that an item passes. */
#define CALLS_PER_ITEM 4.0
/* In glibc, the futex of a condition variable comes this far after its counts of waits. */
#define CONDITION_BYTES 44

struct candidate {
    uint64_t object;
    uint64_t address;
    int thread;
    uint32_t value;
    uint32_t rise;
    double per_second;
    bool has_twin;
};

struct search {
    const struct nml_evidence *evidence;
    const struct nml_windows *windows;
    const struct nml_io *io_before;
    const struct nml_sharing *sharing;
    struct nml_progress *progress;
    size_t candidate_count;
    struct candidate candidates[MOST_CANDIDATES];
};

struct nml_io nml_read_io(const struct nml_root *root, int thread)
{
    struct nml_io io = {nml_now_ns(), NML_UNKNOWN, NML_UNKNOWN};
    struct nml_text text = {0};

    if (nml_root_read(root, nml_phrase_of("proc/%d/task/%d/io", thread, thread).text, &text) == 0) {
        const char *fields = nml_text_string(&text);

        io.bytes = nml_field_number(fields, "rchar") + nml_field_number(fields, "wchar");
        io.calls = nml_field_number(fields, "syscr") + nml_field_number(fields, "syscw");
    }
    nml_text_release(&text);
    return io;
}

static bool is_like_clock(double per_second)
{
    return per_second > MOST_PER_SECOND || fabs(per_second / 1e6 - 1) < 0.01 ||
           fabs(per_second / 1e3 - 1) < 0.01;
}

/* Sleeps are what a placement changes most, and they say nothing of the work done. */
static bool counts_waits(const struct nml_evidence *evidence, uint64_t object)
{
    NML_FOR_EACH (clue, evidence->clues) {
        if (clue->awaited &&
            clue->object + sizeof(uint32_t) - object <= CONDITION_BYTES + sizeof(uint32_t)) {
            return true;
        }
    }
    return false;
}

static bool is_listed(const struct search *search, uint64_t object)
{
    for (size_t i = 0; i < search->candidate_count; i++) {
        if (search->candidates[i].object == object) {
            return true;
        }
    }
    return false;
}

static void add_candidates(struct search *search, const struct nml_window *window)
{
    const double seconds = (double)(window->last_ns - window->first_ns) / NML_SECOND;

    for (size_t i = 0; i < NML_WINDOW_WORDS && search->candidate_count < MOST_CANDIDATES; i++) {
        const struct nml_word *word = &window->words[i];
        const struct candidate candidate = {.object = window->object + i * sizeof(uint32_t),
                                            .address = window->address + i * sizeof(uint32_t),
                                            .thread =
                                                search->evidence->threads.items[window->thread].id,
                                            .value = word->last,
                                            .rise = word->last - word->first,
                                            .per_second = (word->last - word->first) / seconds};

        if (word->rises >= LEAST_RISES && word->falls == 0 &&
            candidate.per_second >= LEAST_PER_SECOND && !is_like_clock(candidate.per_second) &&
            !is_listed(search, candidate.object) &&
            !counts_waits(search->evidence, candidate.object)) {
            search->candidates[search->candidate_count++] = candidate;
        }
    }
}

static bool is_held_within(const struct nml_evidence *evidence, const struct nml_holders *line,
                           const struct nml_ids *group)
{
    NML_FOR_EACH (clue, *line) {
        if (!nml_ids_have(group, evidence->threads.items[clue->thread].id)) {
            return false;
        }
    }
    return true;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    return a->has_twin != b->has_twin
               ? b->has_twin - a->has_twin
               : (a->per_second < b->per_second) - (a->per_second > b->per_second);
}

/* A queue's two indices stay close to each other, which a count of idle polls does to nothing. */
static void rank_candidates(struct search *search)
{
    struct candidate *all = search->candidates;

    for (size_t i = 0; i < search->candidate_count; i++) {
        for (size_t j = 0; j < search->candidate_count; j++) {
            const int64_t slack = NML_MIN(all[i].rise, all[j].rise) / 4;

            all[i].has_twin |= i != j && llabs((int32_t)(all[i].value - all[j].value)) <= slack &&
                               llabs((int64_t)all[i].rise - all[j].rise) <= slack;
        }
    }
    qsort(all, search->candidate_count, sizeof(*all), compare_candidates);
}

/* In the lines that several of its threads hold or, with `own`, that one does. */
static void find_candidates(struct search *search, const struct nml_ids *group, bool own)
{
    const struct nml_evidence *evidence = search->evidence;

    search->candidate_count = 0;
    for (struct nml_holders line = {0}; nml_next_clues(evidence, NML_LINE_MASK, &line);) {
        const struct nml_window *window =
            (own || nml_second_share(&line) > 0) && is_held_within(evidence, &line, group)
                ? nml_window_around(search->windows, line.items->object)
                : NULL;

        if (window) {
            add_candidates(search, window);
        }
    }
    rank_candidates(search);
}

/* Then none of its counters is one of idle polls. */
static bool all_sleep(const struct nml_sharing *sharing, const struct nml_ids *group)
{
    NML_FOR_EACH (id, *group) {
        if (nml_sharer_of(sharing, *id)->sleeps_per_second < LEAST_PER_SECOND) {
            return false;
        }
    }
    return true;
}

static int add_sign(struct nml_progress *progress, int thread, uint64_t address, double per_second)
{
    struct nml_sign *sign = NML_LIST_ADD(&progress->signs);

    if (sign) {
        *sign = (struct nml_sign){progress->gauges.count - 1, thread, address, NML_UNKNOWN};
        progress->gauges.items[sign->group].kind = address ? NML_SIGN_INDICES : NML_SIGN_IO;
        progress->gauges.items[sign->group].usual_per_second += per_second;
    }
    return sign ? 0 : -ENOMEM;
}

/* Bytes, not calls: threads that share a core pass the same data in fewer and larger reads. */
static int add_io_signs(const struct search *search, const struct nml_ids *group,
                        double *calls_per_second)
{
    int rc = 0;

    NML_FOR_EACH (id, *group) {
        const struct nml_evidence *evidence = search->evidence;
        const struct nml_io before =
            search->io_before[nml_subject_of(evidence, *id) - evidence->threads.items];
        const struct nml_io now = nml_read_io(evidence->root, *id);
        const double seconds = (double)(now.at_ns - before.at_ns) / NML_SECOND;

        if (rc == 0 && before.bytes >= 0 && now.bytes > before.bytes) {
            *calls_per_second += (double)(now.calls - before.calls) / seconds;
            rc = add_sign(search->progress, *id, 0, (double)(now.bytes - before.bytes) / seconds);
        }
    }
    return rc;
}

static int add_gauge(struct search *search, const struct nml_ids *group)
{
    struct nml_progress *progress = search->progress;
    const struct candidate *words = search->candidates;
    const size_t first_sign = progress->signs.count;
    struct nml_group_gauge *gauge = NML_LIST_ADD(&progress->gauges);
    double calls_per_second = 0;
    int rc = gauge ? add_io_signs(search, group, &calls_per_second) : -ENOMEM;

    find_candidates(search, group, false);
    if (rc < 0 ||
        (calls_per_second >= LEAST_PER_SECOND &&
         !(search->candidate_count > 0 && words->has_twin &&
           CALLS_PER_ITEM * (double)group->count * words->per_second >= calls_per_second))) {
        return rc;
    }
    /* Indices that wrap do not rise, but its threads may count their items. */
    if (!(search->candidate_count > 0 && words->has_twin) && all_sleep(search->sharing, group)) {
        find_candidates(search, group, true);
    }
    progress->signs.count = first_sign;
    *gauge = (struct nml_group_gauge){0};
    for (size_t i = 0;
         rc == 0 && i < NML_MIN(search->candidate_count, MOST_WORDS_PER_GROUP) &&
         words[i].has_twin == words->has_twin && 2 * words[i].per_second > words->per_second;
         i++) {
        rc = add_sign(progress, words[i].thread, words[i].address, words[i].per_second);
    }
    return rc;
}

int nml_find_signs(const struct nml_evidence *evidence, const struct nml_windows *windows,
                   const struct nml_io *io_before, const struct nml_sharing *sharing,
                   struct nml_progress *progress)
{
    struct search search = {.evidence = evidence,
                            .windows = windows,
                            .io_before = io_before,
                            .sharing = sharing,
                            .progress = progress};
    int rc = 0;

    NML_FOR_EACH (group, sharing->groups) {
        rc = rc < 0 ? rc : add_gauge(&search, &group->threads);
    }
    return rc;
}

/* NaN if it cannot be told. */
static double read_step(const struct nml_root *root, struct nml_sign *sign)
{
    const int64_t before = sign->reading;
    int64_t step;
    uint32_t word;

    if (sign->address) {
        const bool read = nml_peek(sign->thread, sign->address, &word, sizeof(word)) > 0;

        sign->reading = read ? (int64_t)word : NML_UNKNOWN;
        step = (int32_t)(uint32_t)(sign->reading - before);
    } else {
        sign->reading = nml_read_io(root, sign->thread).bytes;
        step = sign->reading - before;
    }
    return before < 0 || sign->reading < 0 || step < 0 ? (double)NAN : (double)step;
}

void nml_read_progress(const struct nml_root *root, struct nml_progress *progress, double *rates)
{
    const int64_t now_ns = nml_now_ns();
    const double seconds = (double)(now_ns - progress->read_at_ns) / NML_SECOND;

    progress->read_at_ns = now_ns;
    for (size_t i = 0; i < progress->gauges.count; i++) {
        rates[i] = progress->gauges.items[i].kind ? 0 : (double)NAN;
    }
    NML_FOR_EACH (sign, progress->signs) {
        rates[sign->group] +=
            read_step(root, sign) / seconds / progress->gauges.items[sign->group].usual_per_second;
    }
}

void nml_progress_release(struct nml_progress *progress)
{
    free(progress->signs.items);
    free(progress->gauges.items);
    *progress = (struct nml_progress){0};
}
