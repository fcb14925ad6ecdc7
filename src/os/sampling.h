/* Glimpses of another program's threads: their registers, stacks and memory. Nothing is stopped. */
#pragma once

#include "os/tasks.h"

/* Enough to reach the callers of a sleeping thread, also in a JVM, but not its neighbours' data. */
#define NML_STACK_WORDS 128
#define NML_MOST_REGISTERS 33

struct nml_glimpse {
    int thread;
    /* It is in a system call, or has just left one. */
    bool in_call;
    /* NML_UNKNOWN where the registers no longer say. */
    int64_t call;
    uint64_t arguments[2];
    size_t register_count;
    uint64_t registers[NML_MOST_REGISTERS];
    size_t stack_count;
    uint64_t stack[NML_STACK_WORDS];
};

/* A clock that samples one thread, or whatever runs on one CPU. Starts as {0}. */
struct nml_sampler {
    int descriptor;
    void *ring;
    size_t data_bytes;
};

/*
 * Either the thread or the CPU is NML_UNKNOWN. Only a CPU's sampler sees system calls in progress,
 * and needs root. There is room for `backlog` samples, or fewer if locked memory is short.
 */
int nml_sampler_open(struct nml_sampler *sampler, int thread, int cpu, int64_t period_ns,
                     size_t backlog);

/* False when no sample is waiting. Both are harmless on a sampler that is not open. */
bool nml_sampler_next(struct nml_sampler *sampler, struct nml_glimpse *sample);
void nml_sampler_close(struct nml_sampler *sampler);

/* What /proc says of a thread that sleeps in a system call, and its stack. -EAGAIN if it is not. */
int nml_sample_sleeper(const struct nml_root *root, int pid, int thread,
                       struct nml_glimpse *sample);

/* Returns how many bytes it could read. */
int64_t nml_peek(int pid, uint64_t address, void *buffer, size_t bytes);

/* Counts how often a thread touches these four bytes, up to most_hits. Returns a descriptor. */
int nml_tripwire_open(int thread, uint64_t address, int most_hits);

/* Returns the count. */
int64_t nml_tripwire_close(int descriptor);
