/* The memory behind the pointers that threads have in common, read a few times to see it change. */
#pragma once

#include "workload/sharing/evidence.h"

/* A queue's indices may be some lines beyond the pointer to it. */
#define NML_WINDOW_WORDS 128
#define NML_LINE_WORDS (NML_LINE_BYTES / sizeof(uint32_t))

/* The low half of a wider counter rises as the whole does. */
struct nml_word {
    uint32_t first;
    uint32_t last;
    uint8_t rises;
    uint8_t falls;
};

struct nml_window {
    /* The line at which it starts. */
    uint64_t object;
    /* Where one of the holders has that. */
    uint64_t address;
    uint32_t thread;
    float rank;
    int64_t first_ns;
    int64_t last_ns;
    struct nml_word *words;
};

/* By object. Starts as {0}. */
struct nml_windows {
    struct nml_window *items;
    size_t count;
    bool unknown;
};

/* That of the second keenest holder: two are needed to share. */
float nml_second_share(const struct nml_holders *holders);

/* Picks the lines that are held most. */
int nml_windows_open(const struct nml_evidence *evidence, struct nml_windows *windows);

/* Marks the processes that refuse. */
void nml_windows_read(const struct nml_evidence *evidence, struct nml_windows *windows);

/* The window that starts at this object's line, or NULL. */
const struct nml_window *nml_window_of(const struct nml_windows *windows, uint64_t object);

/* The last one that starts there or before, if it reaches the object; or NULL. */
const struct nml_window *nml_window_around(const struct nml_windows *windows, uint64_t object);

/*
 * The first word from index `from` on that changed, or NML_UNKNOWN. window may be NULL. Start at
 * the object's own word: what comes before it in the line is a neighbour's.
 */
int nml_changed_word(const struct nml_window *window, size_t from);

static inline size_t nml_word_of(uint64_t object)
{
    return object % NML_LINE_BYTES / sizeof(uint32_t);
}

void nml_windows_close(struct nml_windows *windows);
