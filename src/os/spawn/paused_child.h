/* A program that keeps our streams, environment and signals, and is held back just before its exec.
 */
#pragma once

#include "base/error.h"

struct nml_held {
    int pid;
    /* A socket: a byte lets it go, and it answers with exec's errno or by closing. */
    int line;
};

int nml_held_start(struct nml_held *held, char *const *words, struct nml_error *error);

/* 0, or the negative errno of exec. */
int nml_held_release(struct nml_held *held);

/* Waits for it, and returns its status as a shell would. One that was never released just ends. */
int nml_held_finish(struct nml_held *held);
