/* Measures a target's progress for a while: by its own signs, or by one run of the user's command.
 */
#pragma once

#include "measure/runner/runner.h"
#include "os/spawn/child.h"
#include "workload/metric.h"
#include "workload/sharing/progress.h"

/* The caller sets the first four members, and zeroes the rest. */
struct nml_meter {
    const struct nml_observer *observer;
    /* NULL to go by the signs. The other two are as in struct nml_trial_request. */
    char *const *words;
    const char *pattern;
    bool higher_is_better;

    struct nml_error *error;
    struct nml_progress progress;
    struct nml_metric metric;
    struct nml_child child;
    int64_t window_ns;
};

/* Only if it succeeds must the meter be closed. */
int nml_meter_open(struct nml_meter *meter, struct nml_error *error);
void nml_meter_close(struct nml_meter *meter);

/* -EINTR once the observer says stop. */
int nml_sleep_until(const struct nml_observer *observer, int64_t deadline_ns);

/* An nml_pause, given the meter. The command may be the only load, so it is kept running. */
int nml_meter_pause(void *context, int64_t deadline_ns);

/* After the look: waits for the command's last run, and sets window_ns. */
int nml_meter_settle(struct nml_meter *meter);

/* How many rates a window gives: one for each group, or the command's one. */
size_t nml_meter_count(const struct nml_meter *meter);

int nml_meter_measure(struct nml_meter *meter, const struct nml_root *root, double *rates);
