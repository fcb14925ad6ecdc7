/* A process that cleans up once we stop it or end, even by SIGKILL. One thread only. */
#pragma once

#include "base/error.h"

struct nml_guard {
    int pid;
    int pipe;
};

/* clean_up sees the memory as it is now, and runs with every signal blocked. */
int nml_guard_start(struct nml_guard *guard, void (*clean_up)(const void *context),
                    const void *context, struct nml_error *error);

/* Waits until it has cleaned up. Harmless on a zeroed guard. */
void nml_guard_stop(struct nml_guard *guard);
