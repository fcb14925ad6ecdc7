/*
 * Every experiment uses the runner. It checks the host's load, divides the time, and saves the
 * results. Its functions return -EINTR when asked to stop, and -ETIME when the budget is spent.
 */
#pragma once

#include "measure/runner/backend.h"
#include "measure/runner/scope.h"
#include "model/snapshot.h"

/* Any member may be NULL. */
struct nml_observer {
    const atomic_bool *stop;
    void (*progress)(void *context, const char *what, int done, int total);
    void *context;
};

static inline void nml_observe(const struct nml_observer *observer, const char *what, int done,
                               int total)
{
    if (observer->progress) {
        observer->progress(observer->context, what, done, total);
    }
}

struct nml_runner {
    struct nml_backend *backend;
    struct nml_snapshot *snapshot;
    const struct nml_machine *machine;
    const struct nml_request *request;
    struct nml_observer observer;
    struct nml_error *error;
    struct nml_scope scope;
    struct nml_idset occupied;
    struct nml_limits limits;
    /* When the run should end. Without a budget, this shortens points but never drops one. */
    int64_t target_end_ns;
    /* The share of the time left that the next experiment may plan with. */
    double time_share;

    /* The experiment in progress. Without a series, it has only this one round. */
    struct nml_series *series;
    /* Including this one. */
    int rounds_left;
    struct nml_measurement measurement;
    int64_t experiment_end_ns;
    int points_done;
    int points_planned;
    /* Advice for when the budget runs out: how to ask for fewer points. NULL if there is no way. */
    const char *shortcut;
};

/* snapshot describes the backend's machine and receives the results. Later errors go to error. */
int nml_runner_start(struct nml_runner *runner, struct nml_backend *backend,
                     struct nml_snapshot *snapshot, const struct nml_request *request,
                     const struct nml_observer *observer, struct nml_error *error);

/* Without a budget, sets how long the rest of the run should take. The default is under 10 s. */
void nml_runner_take_time(struct nml_runner *runner, int64_t target_ns);

/* 0, or -EINTR or -ETIME. */
int nml_runner_check(struct nml_runner *runner);

/* -ENOTSUP on a processor whose lines cannot be flushed and timed one by one. */
int nml_runner_needs_flush(struct nml_runner *runner);

/* -EBUSY if other work is running and the request does not force it. */
int nml_runner_may_saturate(struct nml_runner *runner);

/* Opens runner->measurement. Must be followed by nml_runner_finish. */
void nml_runner_begin(struct nml_runner *runner, enum nml_measurement_kind kind, int points);

/* Adds a point and reports progress. cpus ran the point; NULL if it already names its CPUs. */
int nml_runner_add_point(struct nml_runner *runner, const struct nml_point *point,
                         const struct nml_idset *cpus);

/*
 * Ends a round; rc is how it ended. If there is any point, the result is success, and only -EINTR
 * is still returned. Without a series, it also saves the measurement.
 */
int nml_runner_finish(struct nml_runner *runner, int rc);

/* Pools a series' rounds into the snapshot, with a warning if points are missing. */
int nml_runner_save(struct nml_runner *runner, struct nml_series *series);

/* What is left of the experiment's share of the time, and what its next point may take. */
int64_t nml_runner_time_left_ns(struct nml_runner *runner);
int64_t nml_runner_allowance_ns(struct nml_runner *runner);

int64_t nml_runner_now_ns(struct nml_runner *runner);

int nml_runner_work(struct nml_runner *runner, const struct nml_idset *cpus,
                    const struct nml_setup_job *job);

/* Takes no batch that would end after the deadline. */
int nml_runner_sample(struct nml_runner *runner, const struct nml_idset *cpus,
                      const struct nml_workload *workload, struct nml_batch *batch);
