/* Runs the user's program in each candidate placement, and compares the results. */
#pragma once

#include "measure/runner/runner.h"
#include "workload/server.h"

struct nml_trial_request {
    char *const *words;
    /* An open one, which is placed while the program is only its load; or NULL. */
    struct nml_server *server;
    /* An extended regular expression that finds the figure in the output; NULL for wall time. */
    const char *metric;
    bool higher_is_better;
    /* For these two, NML_UNKNOWN lets the warm-up decide. */
    int rounds;
    int64_t timeout_ns;
};

/*
 * Adds a trial to the snapshot. A candidate that ever fails is left out with a warning, and makes
 * the measurement incomplete. After -EINTR, or when a server ends, the finished rounds are saved if
 * there are at least two.
 */
int nml_run_trial(struct nml_snapshot *snapshot, const struct nml_candidates *candidates,
                  const struct nml_trial_request *request, const struct nml_observer *observer,
                  struct nml_error *error);
