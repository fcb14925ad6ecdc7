/*
 * What a look gathers about who has hold of what. These addresses and values are the program's
 * secrets: only counts and rates leave this folder.
 */
#pragma once

#include "model/programs/sharing.h"
#include "os/sampling.h"

/* A thread's own state is what it alone holds for at least this share. */
#define NML_LEAST_OWN_SHARE 0.07F

#define NML_LINE_BYTES 64
#define NML_LINE_MASK (~(uint64_t)(NML_LINE_BYTES - 1))

/* A writable mapping. */
struct nml_region {
    uint64_t start;
    uint64_t end;
    /* Names the byte at `start`, alike in every process that maps it. */
    uint64_t object;
    bool shared;
};

/* A process. Its regions are read when the first of its threads is sampled. */
struct nml_space {
    int pid;
    NML_LIST(struct nml_region) regions;
    int active_threads;
    bool memory_refused;
};

struct nml_subject {
    int id;
    struct nml_space *space;
    bool active;
    uint32_t samples;
    uint32_t clue_count;
    int tripwires;
    /* One of them showed that it keeps a pointer that it does not use. */
    bool has_leftovers;
    double busy;
    /* For each second that it has a CPU. */
    double turns_per_cpu_second;
};

enum nml_end {
    NML_ONE_END = 1 << 0,
    NML_OTHER_END = 1 << 1,
    NML_BOTH_ENDS = NML_ONE_END | NML_OTHER_END,
};

/* A pointer that was only found in something that the thread held needs a tripwire. */
enum nml_guess {
    NML_NO_GUESS,
    NML_NEAR_GUESS,
    /* So far in, it may well be the next thread's. */
    NML_FAR_GUESS,
};

/* A thread had hold of an address or a descriptor. */
struct nml_clue {
    uint64_t value;
    /* What that names, for all threads alike; 0 for nothing of interest. */
    uint64_t object;
    /* An index into the threads. */
    uint32_t thread;
    uint32_t last_sample;
    /* A count of samples and, once the clues are settled, their share of the thread's. */
    float share;
    /* Unknown for a descriptor that has not been looked up. */
    enum nml_via via;
    uint8_t ends;
    bool in_shared_memory;
    /* The futex is a condition variable's. */
    bool awaited;
    /* It only waited for this descriptor, among others. */
    bool passive;
    /* A tripwire saw it touch this very word. */
    bool tripped;
    /* So did a thread that was picked at random. */
    bool everyones;
    enum nml_guess guess;
};

struct nml_evidence {
    const struct nml_root *root;
    /* Neither list grows once sampling has begun. The threads are by id. */
    NML_LIST(struct nml_space) spaces;
    NML_LIST(struct nml_subject) threads;
    int active_threads;
    /* A hash table while sampling. */
    struct nml_clue *table;
    size_t table_count;
    /* Afterwards, by object and thread. */
    NML_LIST(struct nml_clue) clues;
    /* System calls were sampled in progress, so a descriptor that is in use has been seen. */
    bool saw_calls;
};

/* The clues to one object, or to one line. Starts as {0}. */
struct nml_holders {
    struct nml_clue *items;
    size_t count;
};

/* NULL if it is not watched. */
struct nml_subject *nml_subject_of(const struct nml_evidence *evidence, int id);

int nml_note_sample(struct nml_evidence *evidence, const struct nml_glimpse *sample);

/* Ends sampling: lists the clues of the active threads, with their shares. */
int nml_settle_clues(struct nml_evidence *evidence);

int nml_add_clue(struct nml_evidence *evidence, struct nml_clue clue);

/* A thread may fetch its queues from its own state at each use. Adds what that points to. */
int nml_guess_clues(struct nml_evidence *evidence);

/* Drops the clues without an object, and joins those of one thread to one object. */
void nml_sort_clues(struct nml_evidence *evidence);

/* Steps to the next clues whose objects agree in the bits of mask. */
bool nml_next_clues(const struct nml_evidence *evidence, uint64_t mask,
                    struct nml_holders *holders);

/* Steps to the next object that several threads have. */
bool nml_next_holders(const struct nml_evidence *evidence, struct nml_holders *holders);

/* Whether so many have it that this says little of any two: most of those who could, or many. */
bool nml_is_widely_held(const struct nml_evidence *evidence, const struct nml_holders *holders);

void nml_evidence_release(struct nml_evidence *evidence);
