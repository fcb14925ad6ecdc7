/* optimize as a service: a look now and then, and a decision when two looks agree. */
#pragma once

#include "workload/optimize/optimize.h"

struct nml_watch_request {
    /* Without a kind, all the busy processes of the host. */
    struct nml_selector target;
    enum nml_resolve resolve;
    /* 0 for a minute, or as much longer as it takes to stay cheap. */
    int64_t interval_ns;
    /* One line, in English. */
    void (*log)(void *context, const char *line);
    /* After each look, and at the end. */
    void (*report)(void *context, const struct nml_watch_counts *counts);
    void *context;
};

/* Runs until the observer says stop, or a target given by its id ends; and undoes everything. */
int nml_watch_and_optimize(const struct nml_watch_request *request,
                           const struct nml_observer *observer, struct nml_error *error);
