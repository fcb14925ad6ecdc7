/* A program that inherits our streams, environment and signals, and waits just before its exec. */
#pragma once

#include "base/error.h"

struct nml_paused_child {
    int pid;
    /* A socket: a byte releases the child, and it answers with exec's errno or by closing. */
    int line;
};

int nml_paused_child_start(struct nml_paused_child *child, char *const *words,
                           struct nml_error *error);

/* 0, or the negative errno of exec. */
int nml_paused_child_release(struct nml_paused_child *child);

/* Waits for it, and returns its status as a shell would. One that was never released just ends. */
int nml_paused_child_finish(struct nml_paused_child *child);
