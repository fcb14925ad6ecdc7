/* A program that runs in a placement, without input, and leaves nothing behind. One thread only. */
#pragma once

#include <stdatomic.h>

#include "os/spawn/reaper.h"

#define NML_LONGEST_LINE 8192

struct nml_child {
    /* May be set before it starts. Gets each line of the output; a longer one in pieces. */
    void (*on_line)(void *context, const char *line);
    void *context;
    /* The last line with any letters, for a message. */
    struct nml_phrase last_words;
    /* Once it has ended. */
    struct nml_outcome outcome;

    int reaper;
    int output;
    int report;
    char line[NML_LONGEST_LINE];
    size_t length;
};

int nml_child_start(struct nml_child *child, const struct nml_launch *launch,
                    struct nml_error *error);

/* 0 once it has ended. After -ETIME or -EINTR it still runs. stop may be NULL. */
int nml_child_wait(struct nml_child *child, int64_t deadline_ns, const atomic_bool *stop);

/* Ends it. Harmless on one that has ended, or was never started. */
void nml_child_stop(struct nml_child *child);

/* After it has ended: 0 if it succeeded. -ECHILD if it ran and failed; the error says how. */
int nml_child_judge(const struct nml_child *child, struct nml_error *error);
