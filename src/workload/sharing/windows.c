#include "workload/sharing/windows.h"

#include <stdlib.h>

#include "base/error.h"
#include "os/cpu.h"

#define LEAST_WINDOWS 256
#define WINDOWS_PER_THREAD 6
#define MOST_WINDOWS 4096
/* A thread's own state is read only for the counters in it. */
#define OWN_RANK 0.02F

float nml_second_share(const struct nml_holders *holders)
{
    const struct nml_clue *first = holders->items;
    float second = 0;

    NML_FOR_EACH (clue, *holders) {
        first = clue->share > first->share ? clue : first;
    }
    NML_FOR_EACH (clue, *holders) {
        second = clue->thread != first->thread && clue->share > second ? clue->share : second;
    }
    return second;
}

static int compare_ranks(const void *left, const void *right)
{
    const float a = ((const struct nml_window *)left)->rank;
    const float b = ((const struct nml_window *)right)->rank;

    return (a < b) - (a > b);
}

static int compare_objects(const void *left, const void *right)
{
    const uint64_t a = ((const struct nml_window *)left)->object;
    const uint64_t b = ((const struct nml_window *)right)->object;

    return (a > b) - (a < b);
}

static int add_window(struct nml_windows *windows, const struct nml_clue *clue, float rank)
{
    struct nml_window *window = NML_LIST_ADD(windows);

    if (window) {
        *window = (struct nml_window){.object = clue->object & NML_LINE_MASK,
                                      .address = clue->value & NML_LINE_MASK,
                                      .thread = clue->thread,
                                      .rank = rank};
    }
    return window ? 0 : -ENOMEM;
}

int nml_windows_open(const struct nml_evidence *evidence, struct nml_windows *windows)
{
    const size_t most = NML_MIN(
        LEAST_WINDOWS + WINDOWS_PER_THREAD * (size_t)evidence->active_threads, MOST_WINDOWS);
    int rc = 0;

    for (struct nml_holders line = {0};
         rc == 0 && nml_next_clues(evidence, NML_LINE_MASK, &line);) {
        const float shared = nml_second_share(&line);
        float own = 0;

        NML_FOR_EACH (clue, line) {
            own = clue->guess ? own : NML_MAX(own, clue->share);
        }
        if (line.items->via < NML_VIA_PIPE && (shared > 0 || own >= NML_LEAST_OWN_SHARE)) {
            rc = add_window(windows, line.items, NML_MAX(shared, OWN_RANK * own));
        }
    }
    NML_LIST_SORT(windows, compare_ranks);
    windows->count = NML_MIN(windows->count, most);
    NML_LIST_SORT(windows, compare_objects);
    NML_FOR_EACH (window, *windows) {
        window->words = calloc(NML_WINDOW_WORDS, sizeof(*window->words));
        rc = window->words ? rc : -ENOMEM;
    }
    return rc;
}

static void read_window(const struct nml_subject *thread, struct nml_window *window)
{
    uint32_t values[NML_WINDOW_WORDS];
    const int64_t bytes = nml_peek(thread->id, window->address, values, sizeof(values));

    thread->space->memory_refused |= bytes == -EPERM || bytes == -ENOSYS;
    window->last_ns = nml_now_ns();
    for (int64_t i = 0; i < bytes / (int64_t)sizeof(*values); i++) {
        struct nml_word *word = &window->words[i];
        const int32_t step = window->first_ns ? (int32_t)(values[i] - word->last) : 0;

        word->first = window->first_ns ? word->first : values[i];
        word->last = values[i];
        word->rises = (uint8_t)(word->rises + (step > 0));
        word->falls = (uint8_t)(word->falls + (step < 0));
    }
    window->first_ns = window->first_ns ? window->first_ns : window->last_ns;
}

void nml_windows_read(const struct nml_evidence *evidence, struct nml_windows *windows)
{
    NML_FOR_EACH (window, *windows) {
        const struct nml_subject *thread = &evidence->threads.items[window->thread];

        if (!thread->space->memory_refused) {
            read_window(thread, window);
        }
    }
}

const struct nml_window *nml_window_of(const struct nml_windows *windows, uint64_t object)
{
    const struct nml_window key = {.object = object & NML_LINE_MASK};

    return windows->count > 0
               ? bsearch(&key, windows->items, windows->count, sizeof(key), compare_objects)
               : NULL;
}

const struct nml_window *nml_window_around(const struct nml_windows *windows, uint64_t object)
{
    const struct nml_window *window = NULL;

    for (size_t word = 0; !window && word < NML_WINDOW_WORDS; word += NML_LINE_WORDS) {
        window = nml_window_of(windows, object - word * sizeof(uint32_t));
    }
    return window;
}

int nml_changed_word(const struct nml_window *window, size_t from)
{
    for (size_t i = from; window && i < NML_WINDOW_WORDS; i++) {
        if (window->words[i].rises > 0 || window->words[i].falls > 0) {
            return (int)i;
        }
    }
    return NML_UNKNOWN;
}

void nml_windows_close(struct nml_windows *windows)
{
    NML_FOR_EACH (window, *windows) {
        free(window->words);
    }
    free(windows->items);
    *windows = (struct nml_windows){0};
}
